"""Finding `grepo`, starting it, and starting it again."""

import os
import re
import shutil
import signal
import sysconfig
from pathlib import Path

from grepo.cli.commands.localize import localize

GREPO = Path(sysconfig.get_path("scripts")) / "grepo"


def health(nvim):
    nvim.run("checkhealth grepo")
    nvim.until("vim.bo.filetype == 'checkhealth'")
    text = nvim.get("table.concat(vim.fn.getline(1, '$'), '\\n')")
    nvim.run("bwipeout!")
    return text


def test_a_missing_program_is_named_and_then_found_in_the_clone(
    start_neovim, plugin, shop, tmp_path
):
    copy = shutil.copytree(plugin, tmp_path / "editor-clients/neovim")
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    with start_neovim(shop.path, copy, path=str(tmp_path / "bin")) as nvim:
        nvim.run("edit shop/prices.py", "GrepoLocalize unit_price")
        assert nvim.message() == "GREPO: grepo is not on your PATH: see :help grepo-install"
        assert "ERROR grepo is not on your PATH" in health(nvim)

        nvim.lua("require('grepo').setup({ cmd = { '/no/grepo', 'lsp' } })")
        nvim.run("GrepoLocalize unit_price")
        assert nvim.message() == "GREPO: cannot run /no/grepo: correct the setting cmd"

        nvim.lua("require('grepo').setup({ cmd = { ..., 'no-such-command' } })", str(GREPO))
        nvim.run("GrepoLocalize unit_price")
        assert "the server stopped" in nvim.message()

        (tmp_path / ".venv/bin").mkdir(parents=True)
        (tmp_path / ".venv/bin/grepo").symlink_to(GREPO)
        nvim.lua("require('grepo').setup()")
        assert nvim.search("unit_price")[0] == "unit_price"
        assert f"{shop.path} is indexed" in health(nvim)


def test_it_starts_with_a_python_file_and_again_after_a_crash(start_neovim, shop):
    with start_neovim(shop.path) as nvim:
        nvim.run("edit shop/prices.py")
        nvim.until("#vim.lsp.get_clients({ bufnr = 0 }) == 1")
        nvim.type("Godef round_to_yen(): return 0<Esc>")
        (server,) = nvim.get("vim.api.nvim_get_proc_children(vim.fn.getpid())")

        os.kill(server, signal.SIGKILL)

        assert "The next search starts it again" in nvim.message()
        assert nvim.search("round_to_yen")[0] == "round_to_yen"


def test_every_option_of_the_command_line_is_offered_and_in_the_help(nvim, plugin):
    flags = {flag for option in localize.params for flag in option.opts if flag[0] == "-"}
    offered = nvim.get("vim.fn.getcompletion('GrepoLocalize --', 'cmdline')")
    settings = {"--model", "--thorough", "--encoder", "--llm", "--llm-url", "--rerank", "--device"}
    of_runs = {"--run", "--run-timeout", "--contrast"}  # Those have commands of their own.
    assert (
        set(offered) == flags - {"--file", "--json", "--format", "--explain"} - settings - of_runs
    )

    nvim.run("help grepo")
    text = nvim.get("table.concat(vim.fn.getline(1, '$'), '\\n')")
    assert set(re.findall(r"^\t(--[\w-]+)", text, re.M)) == set(offered)
    tags = (plugin / "doc/tags").read_text().splitlines()
    assert sorted(re.findall(r"\*(\S+)\*", text)) == [line.split()[0] for line in tags]


def test_the_server_gets_the_model_but_never_one_of_the_project(start_neovim, shop, tmp_path):
    with start_neovim(shop.path) as nvim:
        nvim.lua("require('grepo').setup({ model = 'mine.onnx' })")
        nvim.run("GrepoLocalize unit_price")
        assert "the setting model is a relative path" in nvim.message()

        nvim.lua("require('grepo').setup({ model = ... })", str(tmp_path / "mine.onnx"))
        nvim.run("GrepoLocalize unit_price")
        assert f"cannot read the model {tmp_path / 'mine.onnx'}" in nvim.message()
        assert "cannot read the model" in health(nvim)

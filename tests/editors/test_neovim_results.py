"""The quickfix list, and the marks in buffers."""

CLIENT = "vim.lsp.get_clients({ name = 'grepo' })[1]"
# Neovim 0.12 changed this function's argument and its result.
LENSES = """(function()
  local lenses = vim.lsp.codelens.get(vim.lsp.codelens.enable and { bufnr = 0 } or 0)
  return vim.tbl_map(function(one) return one.lens or one end, lenses)
end)()"""
OTHER_SERVER = """
local replies = {
  initialize = { capabilities = { hoverProvider = true } },
  ["textDocument/hover"] = { contents = "From the other server" },
}
return vim.lsp.start({ name = "other", cmd = function(dispatchers)
  return {
    request = function(method, _, reply)
      vim.schedule(function() reply(nil, replies[method]) end)
      return true, 1
    end,
    notify = function() return true end,
    is_closing = function() return false end,
    terminate = function() dispatchers.on_exit(0, 0) end,
  }
end })
"""


def test_suspects_have_reasons_and_their_tests_follow(nvim):
    assert nvim.search("--top 1 unit_price is wrong") == ["unit_price"]

    suspect, test = nvim.rows()
    assert suspect[2].startswith("#1 unit_price · named as unit_price")
    assert test == ("tests/test_prices.py", 4, "test: pytest tests/test_prices.py::test_unit_price")


def test_with_no_test_like_the_issue_those_of_the_suspects_follow(nvim):
    assert nvim.search("--top 1 The cost is no float") == ["unit_price"]
    nvim.until("vim.fn.search('test of', 'nw') > 0")

    assert nvim.rows()[-1] == ("tests/test_prices.py", 4, "test of #1: test_unit_price")


def test_names_that_are_not_ascii(nvim):
    nvim.search("--top 1 ValueError: cannot deliver a receipt without a mailbox")
    nvim.type("<CR>")

    assert nvim.cursor()[:2] == ("shop/reçu 🧾.py", 4)
    assert nvim.cursor()[2].startswith("raise ValueError")
    hint = nvim.until("vim.diagnostic.get(0)[1]")
    line = nvim.get(f"vim.fn.getline({hint['lnum'] + 1})").encode()
    assert line[hint["col"] : hint["end_col"]].decode() == "envoyer_à"
    assert nvim.get(f"{CLIENT}.offset_encoding") == "utf-8"


def test_an_unsaved_edit_in_a_hidden_buffer_is_ranked(nvim):
    nvim.run("edit shop/prices.py")
    nvim.type("ggO# 円💥<Esc>A!<Esc>odef round_to_yen(): return 0<Esc>:enew<CR>")

    assert nvim.search("round_to_yen is wrong")[0] == "round_to_yen"
    nvim.type("<CR>")
    assert nvim.cursor() == ("shop/prices.py", 2, "def round_to_yen(): return 0")


def test_an_old_commit_opens_its_own_files_read_only(nvim, crash, shop):
    commit = shop.git("rev-parse", "HEAD~1")[:7]
    nvim.lua("vim.fn.setreg('a', ...)", crash.replace("line 11", "line 10"))
    nvim.search("@a --at HEAD~1 --entity legacy_discount")
    rows = [row["text"] for row in nvim.get("vim.fn.getqflist()")]

    for row, file, line, text in [
        (" unit_price ·", "shop/prices.py", 10, "return cost / count"),
        (" legacy_discount ·", "shop/old.py", 2, "return price"),
        ("::test_unit_price", "tests/test_prices.py", 4, "def test_unit_price():"),
    ]:
        number = next(number for number, one in enumerate(rows, 1) if row in one)
        nvim.run(f"cc {number}")
        assert nvim.cursor()[1:] == (line, text)
        assert nvim.get(f"vim.fn.getqflist()[{number}].module") == f"{file} ({commit})"
        assert nvim.get("{ vim.bo.modifiable, vim.bo.filetype }") == [False, "python"]
    assert nvim.get("vim.fn.winnr('$')") == 2


def test_a_title_has_the_options_and_tells_of_a_later_failure(nvim):
    title = "vim.fn.getqflist({ title = 0 }).title"
    nvim.search("unit_price --under shop --at HEAD --query 'a b' --include-tests")
    searched = "--at HEAD --include-tests --query 'a b' --under shop: unit_price"
    assert nvim.get(title) == f"GREPO {searched}"

    for _ in range(2):
        nvim.run("GrepoLocalize format_currency --at nowhere")
        assert "nowhere" in nvim.message()
        assert nvim.get(title) == f"(Before a search that failed) GREPO {searched}"

    nvim.run("GrepoLocalize format_currency", "GrepoCancel")
    assert nvim.get(title) == f"(Before a search that was cancelled) GREPO {searched}"


def test_a_note_names_an_option_as_the_command_does(nvim):
    nvim.run("GrepoLocalize unit_price --under tests")

    assert nvim.until("vim.fn.getqflist()[1]")["text"].endswith(" --include-tests")


def test_a_lens_and_a_hover_beside_another_server_until_cleared(nvim):
    nvim.run("edit shop/prices.py")
    other = nvim.lua(OTHER_SERVER)
    nvim.search("--top 1 unit_price is wrong")
    nvim.run("wincmd p", "9")

    lens = nvim.until(f"{LENSES}[1]")
    assert (lens["range"]["start"]["line"], lens["command"]["title"][:8]) == (8, "GREPO #1")
    nvim.type("K")
    window = nvim.until("vim.b.lsp_floating_preview")
    hover = nvim.get(f"vim.fn.join(vim.fn.getbufline(vim.fn.winbufnr({window}), 1, '$'))")
    assert "suspect #1" in hover
    assert "From the other server" in hover

    nvim.run("GrepoClear")
    nvim.until(f"#{LENSES} + #vim.diagnostic.get() == 0")
    assert nvim.rows() == []
    nvim.lua("vim.lsp.get_client_by_id(...):stop(true)", other)


def test_the_code_action_fills_the_list(nvim):
    nvim.search("unit_price")  # The server is ready after this.
    nvim.run("cclose", "edit shop/prices.py")
    nvim.type("5G0wve<Cmd>lua vim.lsp.buf.code_action({ apply = true })<CR><Esc>")

    assert nvim.suspects()[0] == "format_currency"


def test_earlier_searches_and_other_lists_are_kept(nvim):
    nvim.search("unit_price")
    nvim.search("format_currency")
    nvim.run("vimgrep /EUR/j shop/prices.py", "GrepoClear")
    assert len(nvim.rows()) == 1

    nvim.run("colder 2")
    assert nvim.rows()[0][2].startswith("#1 unit_price")


def test_a_cancelled_or_replaced_search_makes_no_list(nvim):
    nvim.run("GrepoLocalize unit_price", "GrepoCancel")
    assert nvim.message() == "GREPO: cancelled"

    nvim.run("GrepoLocalize unit_price", "GrepoLocalize format_currency")
    assert nvim.suspects()[0] == "format_currency"
    assert nvim.get("vim.fn.getqflist({ nr = '$' }).nr") == 1


def test_a_python_file_names_its_own_repository(nvim, make_repo):
    other = make_repo({"tax.py": "def unit_tax():\n    return 0\n"})
    nvim.run(f"edit {other.path}/tax.py")

    assert nvim.search("unit_tax or unit_price") == ["unit_tax"]
    assert nvim.get("#vim.lsp.get_clients({ name = 'grepo' })") == 1

import errno
import subprocess
import sys
from contextlib import redirect_stdout

import click
import pytest

from grepo_indexer.errors import GrepoError, InputError
from grepo_indexer.terminal import progress_bar, run_command


@pytest.mark.parametrize(
    ("error", "status", "message"),
    [
        (None, 0, ""),
        (InputError("no [bold]\x1b[2J\nfile"), 2, "tool: no [bold]\\x1b[2J\\nfile\n"),
        (click.UsageError("No such option."), 2, "tool: No such option. See `tool --help`.\n"),
        (GrepoError("the disk is full"), 1, "tool: the disk is full\n"),
        (
            KeyError("x"),
            1,
            "tool: unexpected KeyError ('x'): set GREPO_DEBUG=1 to see where it arose\n",
        ),
        (KeyboardInterrupt(), 130, "\n"),
    ],
)
def test_how_a_command_ends(capsys, monkeypatch, error, status, message):
    @click.command()
    def command():
        if error:
            raise error

    monkeypatch.setattr(sys, "argv", ["command"])
    with pytest.raises(SystemExit) as ended:
        run_command(command, "tool")
    assert (ended.value.code, *capsys.readouterr()) == (status, "", message)


def test_a_closed_pipe_ends_quietly():
    program = (
        "import click; from grepo_indexer.terminal import run_command;"
        "run_command(click.Command('echo', callback=lambda: print(input())), 'echo')"
    )
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", program], **pipes) as process:
        process.stdout.close()
        process.stdin.write(b"hello\n")
        process.stdin.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)


@pytest.mark.parametrize(
    ("platform", "name", "is_quiet"),
    [("win32", None, True), ("win32", "a?.jsonl", False), ("linux", None, False)],
)
def test_a_closed_pipe_as_windows_reports_it(
    capsys, monkeypatch, tmp_path, platform, name, is_quiet
):
    def command():
        monkeypatch.setattr(sys, "platform", platform)
        raise OSError(errno.EINVAL, "Invalid argument", name)

    monkeypatch.setattr(sys, "argv", ["command"])
    with (
        (tmp_path / "output").open("w") as output,
        redirect_stdout(output),
        pytest.raises(SystemExit) as ended,
    ):
        run_command(click.Command("write", callback=command), "tool")
    assert (ended.value.code, capsys.readouterr().err == "") == (1, is_quiet)


def test_a_terminal_gets_a_bar_on_stderr(capsys, monkeypatch):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    with progress_bar() as progress:
        progress("[red]Evaluating", 3, 7)
    output, errors = capsys.readouterr()
    assert output == ""
    assert "[red]Evaluating" in errors
    assert "3/7" in errors

"""Terminals, pipes and encodings."""

import errno
import io
import os
import platform
import signal
import subprocess
from contextlib import suppress

import pytest

from grepo_indexer.terminal import print_lines

pty = pytest.importorskip("pty")

DISPLAY = (
    "COLUMNS",
    "FORCE_COLOR",
    "NO_COLOR",
    "TERM_PROGRAM",
    "TTY_COMPATIBLE",
    "TTY_INTERACTIVE",
)
HINT = b"Paste the issue, then press Ctrl-D on an empty line. Ctrl-C cancels.\n"


@pytest.fixture
def terminal():
    """The end that a person has, and the end that a program has."""
    person, program = pty.openpty()
    yield person, program
    os.close(person)
    os.close(program)


@pytest.fixture
def on_screen(grepo):
    """What a command writes to `stream` when that is a terminal."""

    def run(stream, *arguments, cwd, env=None):
        person, program = pty.openpty()
        inherited = {name: value for name, value in os.environ.items() if name not in DISPLAY}
        environment = inherited | {"TERM": "xterm"} | (env or {})
        with grepo.start(*arguments, cwd=cwd, env=environment, **{stream: program}) as process:
            os.close(program)
            shown = b""
            with suppress(OSError):  # How Linux says that the other end has closed.
                while chunk := os.read(person, 4096):
                    shown += chunk
            process.communicate()
        os.close(person)
        assert process.returncode == 0
        return shown.decode()

    return run


def test_only_the_first_index_shows_a_bar(on_screen, large_shop, crash):
    first = on_screen("stderr", "localize", crash, cwd=large_shop.path)
    second = on_screen("stderr", "localize", crash, cwd=large_shop.path)

    assert "Parsing" in first
    assert "34/34" in first
    assert "Parsing" not in second


def test_a_log_gets_a_line_per_stage(grepo, large_shop):
    done = grepo("index", cwd=large_shop.path)

    assert done.stderr == "Parsing: 35 files\nResolving calls: 34 files\n"


def test_colour_is_for_terminals_that_want_it(on_screen, shop):
    assert "\x1b[36mshop/cart.py:4" in on_screen("stdout", "show", "Cart", cwd=shop.path)
    assert "\x1b" not in on_screen("stdout", "show", "Cart", cwd=shop.path, env={"NO_COLOR": "1"})


def test_code_is_highlighted_and_places_are_links(on_screen, make_shop, crash, tmp_path):
    shop = make_shop(path=tmp_path / "my shop")

    def shown(**env):
        return on_screen("stdout", "localize", crash, "--top", "1", cwd=shop.path, env=env)

    usual, file = shown(), f"{tmp_path}/my%20shop/shop/prices.py"
    assert f"\x1b]8;;file://{platform.node()}{file}#3\x1b\\\x1b[36mshop/prices.py:3" in usual
    assert "\x1b[35mreturn\x1b[0m cost / count" in usual
    assert f"\x1b]8;;zed://file{file}:3\x1b\\" in shown(GREPO_LINK="zed://file{path}:{line}")
    assert "\x1b" not in shown(NO_COLOR="1")


def test_a_terminal_is_asked_for_the_issue(grepo, shop, crash, terminal):
    person, program = terminal
    with grepo.start("localize", cwd=shop.path, stdin=program) as process:
        assert process.stderr.readline() == HINT
        os.write(person, crash.encode() + b"\x04")
        output, _ = process.communicate(timeout=300)

    assert output.split()[1:3] == [b"shop/prices.py:3", b"unit_price"]


def test_ctrl_c_is_quiet(grepo, shop, terminal):
    def as_in_the_foreground():
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    with grepo.start(
        "localize", cwd=shop.path, stdin=terminal[1], preexec_fn=as_in_the_foreground
    ) as process:
        assert process.stderr.readline() == HINT
        process.send_signal(signal.SIGINT)
        output, errors = process.communicate(timeout=300)

    assert (process.returncode, output, errors.strip()) == (130, b"", b"")


def test_a_closed_pipe_is_quiet(grepo, shop):
    reader, writer = os.pipe()
    os.close(reader)

    done = subprocess.run(
        [grepo.path, "show", "Cart"], cwd=shop.path, stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)

    assert (done.returncode, done.stderr) == (1, b"")


def test_a_closed_pipe_as_windows_reports_it(monkeypatch):
    class Closed(io.TextIOWrapper):
        def write(self, text):
            raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr("sys.platform", "win32")
    monkeypatch.setattr("sys.stdout", Closed(io.BytesIO(), "utf-8"))

    with pytest.raises(BrokenPipeError):
        print_lines(["1. shop/cart.py"])


def test_names_and_source_cannot_steer_the_terminal(on_screen, make_repo):
    repo = make_repo({"[red]\x1b[2J\n.py": "def wipe():\n    return '\x1b[2J\x9b\u202e'\n"})

    shown = on_screen("stdout", "show", "wipe", cwd=repo.path, env={"NO_COLOR": "1"})
    ranked = on_screen("stdout", "localize", "wipe() prints '\x1b[2J'", cwd=repo.path)

    assert "\x1b[2J" not in shown
    assert shown.splitlines()[:-1] == [
        r"[red]\x1b[2J\n.py:1  wipe  function, lines 1-2",
        "",
        "  1  def wipe():",
        r"  2      return '\x1b[2J\x9b\u202e'",
        "",
        "Commits",
    ]
    assert r"[red]\x1b[2J\n.py:" in ranked
    assert "\x1b[2J" not in ranked


def test_an_error_cannot_steer_the_terminal(grepo, tmp_path):
    assert grepo.refusal("status", "--repo", "a\x1b[2J\nb", cwd=tmp_path) == (
        r"grepo: a\x1b[2J\nb does not exist: name the repository's folder"
    )


def test_a_file_name_that_is_not_utf8(grepo, make_repo, latin1_name):
    repo = make_repo({latin1_name: "def brew():\n    return 1\n"})

    assert grepo.text("localize", "brew() fails", cwd=repo.path).startswith(r"1. caf\xe9.py:")
    assert grepo.json("show", f"{latin1_name}::brew", cwd=repo.path)["path"] == latin1_name


@pytest.mark.parametrize(
    ("encoding", "line"),
    [("ascii", r"  1  def caf\xe9():  # a -> b"), ("utf-8", "café():  # a → b")],
)
def test_output_fits_its_encoding(grepo, make_repo, encoding, line):
    repo = make_repo({"menu.py": "def café():  # a → b\n    return 1\n"})

    assert line in grepo.text("show", "café", cwd=repo.path, env={"PYTHONIOENCODING": encoding})

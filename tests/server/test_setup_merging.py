"""`grepo setup --write` changes its own keys, and no other byte."""

import codecs
import errno
import os
import tomllib
from pathlib import Path

import pytest

from grepo.integrations.setup import settings
from grepo_indexer.errors import GrepoError

ENTRY = {"command": "/é/grepo", "args": ["mcp"]}
ONE_LINE = '{"command": "/é/grepo", "args": ["mcp"]}'
TABLE = '[servers.grepo]\ncommand = "/é/grepo"\nargs = ["mcp"]\n'

# In each file, «» marks what is added, and ⟦⟧ what is removed.
JSON = {
    "another server": """{
    "servers": {
        "a": {"url": "http://x//y", "b": ",}"}«,» // Mine, "really"
        «"grepo": {
            "command": "/é/grepo",
            "args": ["mcp"]
        }
        »/* "grepo": {} */
    }
}""",
    "tabs and trailing commas": """// Top {
{
\t"inputs": [1, 2,],
\t«"servers": {
\t\t"grepo": {
\t\t\t"command": "/é/grepo",
\t\t\t"args": ["mcp"]
\t\t}
\t},
\t»// End
}
""",
    "no server but a comment": """{
  "servers": {
    // None yet«
    "grepo": {
      "command": "/é/grepo",
      "args": ["mcp"]
    }»
  }
}
""",
    "our entry, edited": """{
  "servers": {
    "grepo": {
      "command" /* why */ : ⟦"old"⟧«"/é/grepo"», // Kept
      "env": {"TOKEN": "\\u00e9", "N": 1.50}«,
      "args": ["mcp"]»
    }
  }
}
""",
    "one line": f'{{"a":{{"servers":{{}}}},"servers":{{"b":{{}}«, "grepo": {ONE_LINE}»}}}}',
    "a key twice": f'{{"servers": {{}}, "servers": {{"b": 1«, "grepo": {ONE_LINE}»,}}}}\n',
    "only a comment": """// Later
«{
  "servers": {
    "grepo": {
      "command": "/é/grepo",
      "args": ["mcp"]
    }
  }
}
»""",
}
TOML = {
    "other tables": f"""a = 1  # Mine

[servers.b]
command = 'b'

# About tui
[tui]
c = true«

{TABLE}»""",
    "our entry, edited": """[servers.grepo]  # Ours
  command = ⟦"old"⟧«"/é/grepo"»  # Kept
  args = [ 'mcp' ]

[tui]

[servers.grepo.env]
TOKEN = "t"
""",
    "dotted keys": f"servers.b.command = 'b'\n«\n{TABLE}»",
    "our entry, in dotted keys": """[servers]
grepo.command = ⟦"old"⟧«"/é/grepo"»
grepo.args = ["mcp"]
""",
}


def write(path):
    return settings.write(path, "servers", ENTRY, private=False)


def without(text, dropped, kept):
    parts = text.replace(dropped[1], dropped[0]).split(dropped[0])
    return "".join(parts[::2]).replace(kept[0], "").replace(kept[1], "")


@pytest.mark.parametrize("windows", [False, True])
@pytest.mark.parametrize(
    ("name", "text"),
    [pytest.param("a.json", text, id=f"JSON: {case}") for case, text in JSON.items()]
    + [pytest.param("a.toml", text, id=f"TOML: {case}") for case, text in TOML.items()],
)
def test_the_rest_is_kept(tmp_path, name, text, windows):
    if windows and "\n" in text:
        text = "\ufeff" + text.replace("\n", "\r\n")
    path = tmp_path / name
    path.write_bytes(without(text, "«»", "⟦⟧").encode())

    assert write(path)
    assert path.read_bytes().decode() == without(text, "⟦⟧", "«»")
    assert not write(path)


@pytest.mark.parametrize(
    ("name", "around", "mark"),
    [
        ("a.json", '{"servers": {"grepo": {"args": %s}}}', "//"),
        ("a.toml", "servers.grepo.args = %s", "#"),
    ],
)
@pytest.mark.parametrize(
    "wanted",
    [
        ["mcp", "--wait", "10", "--repo", "/new", "--model", "m"],
        ["-P", "-m", "grepo", "mcp", "--wait", "10"],
    ],
)
def test_comments_among_the_arguments_are_kept(tmp_path, name, around, mark, wanted):
    path, why = tmp_path / name, f'{mark} The "client", too, is slow\n'
    path.write_text(
        around % f'[\n "-m", "grepo", "mcp",\n "--wait", "10", {why} "--repo", "/old"\n]'
    )

    settings.write(path, "servers", {"args": wanted}, private=False)

    assert why in path.read_text()
    assert settings.current_entry(path, "servers") == {"args": wanted}


@pytest.mark.parametrize(
    "text",
    [
        "[servers.grepo.env]\nA = 'b'\n",
        "[servers.grepo.env]\nA = 'b'\n[tui]\n[servers.grepo]\n",
        "[servers.b]\n[tui]\n[servers.grepo]\nenv.A = 'b'",
        "servers.grepo.env.A = 'b'\n[tui]\n",
        "[servers]\ngrepo.env.A = 'b'\nb.command = 'c'\n",
        "[servers]\ngrepo = {env = {A = 'b'}}\n",
        "servers = {b = {command = 'c'}}\n",
    ],
)
def test_every_toml_spelling_is_completed(tmp_path, text):
    path = tmp_path / "a.toml"
    path.write_text(text)
    expected = tomllib.loads(text)
    expected["servers"].setdefault("grepo", {}).update(ENTRY)

    write(path)

    assert tomllib.loads(path.read_text(encoding="utf-8")) == expected


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", b'{"servers": {', "malformed"),
        ("a.json", b"{,}", "malformed"),
        ("a.json", b"{} /* open", "malformed"),
        ("a.json", b"[]", "its top level must hold keys"),
        ("a.json", b'{"servers": null}', "servers must hold keys"),
        ("a.json", b'{"servers": {"grepo": "x"}}', "servers.grepo must hold keys"),
        ("a.json", b'{"servers": {"grepo": {"url": "http://127.0.0.1"}}}', "with a URL"),
        ("a.json", codecs.BOM_UTF16_LE + "{}".encode("utf-16-le"), "not UTF-8"),
        ("a.toml", b"a = \n", "malformed .* line 1"),
        ("a.toml", b"[a]\nb = 1\nb = 2\n", "malformed"),
        ("a.toml", b"[[servers]]\n", "servers must hold keys"),
    ],
)
def test_a_file_that_cannot_be_merged_is_left(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)

    with pytest.raises(GrepoError, match=cause):
        write(tmp_path / name)

    assert (tmp_path / name).read_bytes() == content


def test_a_linked_file_keeps_its_link_and_mode(tmp_path):
    real, link = tmp_path / "dotfile", tmp_path / "a.toml"
    real.touch()
    real.chmod(0o640)
    link.symlink_to(real)

    write(link)

    assert link.is_symlink()
    assert (real.read_text(encoding="utf-8"), real.stat().st_mode & 0o777) == (TABLE, 0o640)


def test_what_cannot_be_read_or_written_is_named(tmp_path):
    (tmp_path / "folder.json").mkdir()
    (tmp_path / "loop.json").symlink_to("loop.json")
    (tmp_path / "locked.json").touch(0o444)

    for name, cause in {
        "folder.json": "is not a file",
        "loop.json": "cannot read",
        "locked.json": "is read-only",
        "locked.json/a.json": "cannot read .*Not a directory",
    }.items():
        with pytest.raises(GrepoError, match=cause):
            write(tmp_path / name)


def test_a_failed_write_leaves_the_old_file_and_no_draft(tmp_path, monkeypatch):
    def fail(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    path = tmp_path / "a.json"
    path.write_text("{}")
    monkeypatch.setattr(Path, "replace", fail)

    with pytest.raises(GrepoError, match="No space left"):
        write(path)

    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "{}")

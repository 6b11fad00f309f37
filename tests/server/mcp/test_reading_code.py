"""`inspect_symbol` as a way to read: folding, lines, ranges, several symbols and text files."""

import re

import pytest

PROSE = [f"Sentence number {n} explains it." for n in range(60)]


def block(start, lines):
    return "".join(f"{start}{line}\n" for line in lines)


FILES = {
    "fill.py": 'def fill(value):\n    """Fills the gaps.\n\n'
    + block("    ", PROSE)
    + '    """\n    # One remark.\n    return value + 1\n',
    "query.py": 'def query():\n    return run("""\n' + block("        ", PROSE[:9]) + '    """)\n',
    "long.py": "@cached\ndef long(first,\n         second):\n"
    + block("    ", (f"step = {n}" for n in range(4, 1001))),
    "cli.py": "@option()\n" * 20 + "def run():\n" + "    step = 1\n" * 500,
    "conf.py": block("", (f"OPTION_{n} = {n}" for n in range(1, 501))),
    "pair.py": "def one():\n    return 1\n\n\ndef two():\n    return one()\n",
    "Fill.java": "class Fill {\n  int fill() {\n    /*\n"
    + block("     * ", PROSE)
    + "     */\n    return 41;\n  }\n}\n",
    "fill.go": "package p\n\nfunc Fill() int {\n" + block("\t// ", PROSE) + "\treturn 41\n}\n",
    "fill.rs": "fn fill() -> u8 {\n" + block("    // ", PROSE) + "    return 41;\n}\n",
    "fill.c": "int fill(void) {\n  /*\n" + block("  ", PROSE) + "  */\n  return 41;\n}\n",
    "fill.ts": "class F {\n  fill() {\n" + block("    // ", PROSE) + "    return 41;\n  }\n}\n",
    "fill.rb": "def fill\n" + block("  # ", PROSE) + "  return 41\nend\n",
    "web/page.html": block("", (f"<p>Row {n}</p>" for n in range(1, 901))),
    "tests/rows.csv": "a,b\r\n1,2\r\n",
    "deploy.yml": "host: example.org\npassword: hunter2\nport: 80\n",
    "server.cfg": "-----BEGIN PRIVATE KEY-----\nhunter2\n",
    ".env": "LOGIN=hunter2\n",
    "logo.png": "hunter2",
    ".gitignore": "local.ini\n",
}


@pytest.fixture(scope="module")
def repo(make_repo, tmp_path_factory):
    repo = make_repo(FILES)
    (outside := tmp_path_factory.mktemp("outside") / "a.sql").write_text("SELECT 'hunter2';\n")
    (repo.path / "link.sql").symlink_to(outside)
    repo.write({"notes.txt": "hunter2\n", "local.ini": "login = hunter2\n"})
    return repo


@pytest.fixture(scope="module")
def agent(serving, repo):
    with serving(repo.path) as agent:
        yield agent


def shown(symbol):
    return [(part["start_line"], part["end_line"]) for part in symbol["definitions"]]


def test_a_docstring_is_folded_after_its_summary(agent):
    reply = agent.reply("inspect_symbol", symbol="fill.py:66")

    assert reply.content[0].text.splitlines()[2:8] == [
        "1|def fill(value):",
        '2|    """Fills the gaps.',
        "… 3-63: documentation, folded",
        '64|    """',
        "65|    # One remark.",
        "66|    return value + 1",
    ]
    assert shown(reply.structured_content) == [(1, 2), (64, 66)]
    assert reply.structured_content["notes"] == [
        "long documentation is folded: a range such as fill.py:3-63 shows it"
    ]


@pytest.mark.parametrize(
    "symbol", ["Fill.fill", "fill.go::Fill", "fill.rs", "fill.c::fill", "F.fill", "fill.rb::fill"]
)
def test_long_comments_are_folded_in_each_language(agent, symbol):
    text = agent.text("inspect_symbol", symbol=symbol)

    assert PROSE[0] in text
    assert PROSE[30] not in text
    assert "return 41" in text


def test_a_long_string_is_code(agent):
    assert shown(agent.call("inspect_symbol", symbol="query")) == [(1, 12)]


@pytest.mark.parametrize(
    ("arguments", "lines"),
    [
        ({"symbol": "fill.py:30"}, [(1, 2), (27, 33), (64, 66)]),
        ({"symbol": "fill.py:3-62"}, [(3, 62)]),
        ({"symbol": "fill.py::fill", "detailed": True}, [(1, 66)]),
        ({"symbol": "fill.py::fill", "section": "source"}, [(1, 66)]),
    ],
)
def test_ways_to_read_what_is_folded(agent, arguments, lines):
    assert shown(agent.call("inspect_symbol", **arguments)) == lines


def test_a_long_function_is_centred_on_the_line_under_its_header(agent, tokens):
    reply = agent.reply("inspect_symbol", symbol="long.py:700")

    header, (first, last) = shown(reply.structured_content)
    assert tokens(reply) < 2_000
    assert header == (1, 3)
    assert last - first > 60
    assert abs((700 - first) - (last - 700)) <= 1
    assert f"long.py:4-{first - 1} and long.py:{last + 1}-1000" in str(reply.structured_content)


def test_many_decorators_do_not_hide_the_name(agent):
    assert shown(agent.call("inspect_symbol", symbol="cli.py:400"))[0] == (21, 21)


@pytest.mark.parametrize("path", ["conf.py", "web/page.html"])
def test_a_line_outside_any_function(agent, path):
    assert shown(agent.call("inspect_symbol", symbol=f"{path}:400")) == [(360, 440)]


@pytest.mark.parametrize("symbol", ["pair.py:2-5", "./pair.py#L2-L5"])
def test_a_range(agent, symbol):
    assert agent.text("inspect_symbol", symbol=symbol).splitlines() == [
        "pair.py (lines 2-5)",
        "",
        *("2|    return 1", "3|", "4|", "5|def two():"),
        "",
        "members (2):",
        "- pair.py: one (1), two (5)",
    ]


def test_following_the_ranges_gives_all_of_a_file(agent, tokens):
    text, asked = "", ["web/page.html:1-99999"]
    while asked:
        reply = agent.reply("inspect_symbol", symbol=asked[0], detailed=True)
        assert tokens(reply) < 8_000
        text += reply.structured_content["definitions"][0]["source"] + "\n"
        asked = re.findall(r"such as ([^\s,]+)", " ".join(reply.structured_content["notes"]))

    assert text == FILES["web/page.html"]


def test_several_share_the_budget_and_a_miss_is_a_note(agent, tokens):
    symbols = ["long.py:100", "two", "pair.py::tow", "deploy.yml:3", "long.py:900", "conf.py:7-8"]

    reply = agent.reply("inspect_symbol", symbol=symbols)

    content, text = reply.structured_content, reply.content[0].text
    assert tokens(reply) < 2_000
    assert len(shown(content)) == 3
    assert [(one["path"], one["kind"], shown(one)) for one in content["others"]] == [
        ("pair.py", "function", [(5, 6)]),
        ("deploy.yml", "file", [(1, 3)]),
        ("conf.py", "lines", [(7, 8)]),
    ]
    for line in "100|    step = 100", "900|    step = 900", "6|    return one()", "8|OPTION_8 = 8":
        assert line in text.splitlines()
    assert "did you mean pair.py::two" in text


def test_the_first_of_several_has_its_callers_if_there_is_room(agent):
    found = agent.call("inspect_symbol", symbol=["one", "two"])

    assert [caller["name"] for caller in found["callers"]] == ["two"]


@pytest.mark.parametrize("at", [None, "HEAD"])
def test_a_text_file_without_its_secrets(agent, repo, at):
    found = agent.call("inspect_symbol", symbol=f"{repo.path}/deploy.yml", at=at)
    rows = agent.call("inspect_symbol", symbol="tests/rows.csv", at=at)

    assert found["definitions"][0]["source"] == "host: example.org\npassword:…\nport: 80"
    assert found["notes"] == ["in deploy.yml, … stands for what looks like a secret"]
    assert rows["definitions"][0]["source"] == "a,b\n1,2"
    assert "hunter2" not in agent.text("inspect_symbol", symbol="deploy.yml:2-2", at=at)


@pytest.mark.parametrize(
    ("symbol", "cause"),
    [
        (".env", "never quoted"),
        (".env:1-1", "never quoted"),
        ("server.cfg:2", "holds a private key"),
        ("logo.png", "binary"),
        ("notes.txt", "git does not track it"),
        ("local.ini", "'local.ini' in this repository"),
        ("link.sql", "link.sql"),
        ("web/pgae.html", "did you mean web/page.html"),
        ("web/page.html:901", "has no line 901: choose one from 1 to 900"),
        ("pair.py:0-3", "has no line 0"),
        ("pair.py:5-2", "ends before it starts"),
        ([], "give 1 to 20"),
        ([f"pair.py:{n}" for n in range(21)], "give 1 to 20"),
        (["tow", ".env"], "did you mean pair.py::two?; .env is never quoted"),
    ],
)
def test_what_is_refused(agent, symbol, cause):
    line = agent.refusal("inspect_symbol", symbol=symbol)

    assert cause in line
    assert "hunter2" not in line


def test_a_section_is_of_one_symbol(agent):
    line = agent.refusal("inspect_symbol", symbol=["one", "two"], section="callers")

    assert line.startswith("a section is of one symbol")


def test_show_takes_a_range(grepo, repo):
    assert "  2      return 1\n  3\n" in grepo.text("show", "pair.py:2-3", cwd=repo.path)

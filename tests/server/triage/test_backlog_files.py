"""Each kind of backlog file gives the same issues, however it was saved."""

import csv
import gzip
import io
import json

import pytest

from grepo import InputError
from grepo.triage.backlog.fields import FieldNames
from grepo.triage.backlog.files import read_backlog
from grepo.triage.backlog.rows import BadRow, Issue

ISSUES = [
    ("7", 'Café\'s total is "wrong", twice', 'Steps:\n1. Pay; wait\n\n  File "a.py", line 3'),
    ("9", "No receipt", "It costs 5 €"),
]
EXPECTED = [(id, title, f"{title}\n\n{body}") for id, title, body in ISSUES]
RECORDS = [{"id": id, "title": title, "body": body} for id, title, body in ISSUES]
LINES = [json.dumps(record) for record in RECORDS]


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def read(name, content, **fields):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_backlog([name], FieldNames.of(**fields))

    return read


def issues(backlog):
    return [(it.id, it.title, it.text) if isinstance(it, Issue) else it for it in backlog.rows]


def problems(backlog):
    return [f"{row.place}: {row.problem}" for row in backlog.rows if isinstance(row, BadRow)]


def ids(backlog):
    return [row.id for row in backlog.rows if isinstance(row, Issue)]


def table(header="ID,Title,Description", row="{id}|{title}|{body}", **dialect):
    text = io.StringIO()
    rows = ([cell.format(**record) for cell in row.split("|")] for record in RECORDS)
    csv.writer(text, **dialect).writerows([header.split(","), *rows])
    return text.getvalue()


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("Issue id,Summary,Issue key,Labels,Labels,Description", "1000|{title}|{id}|a|b|{body}"),
        ("Summary,Issue key,Custom field (Stack trace),Comment", "{title}|{id}|{body}|Me too"),
        ("Title,Description,Issue ID,Milestone", "{title}|{body}|{id}|1.0"),
        ("ID,Team,Title,Description,Project ID", "{id}|Web|{title}|{body}|5"),
        ("bug_id,short_desc,description", "{id}|{title}|{body}"),
        ("#,Subject,Description,Description", "{id}|{title}|{body}|"),
        (", id ,TITLE,Steps to reproduce,", "0|{id}.0|{title}|{body}|"),
    ],
)
def test_each_trackers_columns(read, header, row):
    assert issues(read("export.csv", table(header, row))) == EXPECTED


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", table(delimiter=";").encode("utf-8-sig")),
        ("a.csv", table(delimiter=";", quoting=csv.QUOTE_ALL).encode("cp1252")),
        ("a.txt", table(delimiter="\t").encode("utf-16")),
        ("A.CSV", "sep=;\nSummary\n\n" + table(delimiter=";") + ";;\nTotal;2;\n"),
        ("export", table().replace("\r\n", "\n").replace("\n", "\r")),
        ("a.csv", "```csv\n" + table() + "ID,Title,Description\n```\n"),
        ("a.csv.gz", gzip.compress(table().encode(), mtime=0)),
        ("a.jsonl", "\r\n\r\n".join(f"\ufeff{line}" for line in LINES)),
        ("a.jsonl.gz", gzip.compress("\n".join(LINES).encode(), mtime=0)),
        ("a.json", json.dumps(RECORDS, indent=2, ensure_ascii=False).encode("utf-16")),
        ("a.json", "// Open bugs\n" + "".join(f"[{line}]" for line in LINES)),
        ("a.txt", json.dumps({"total_count": 2, "items": RECORDS})),
        ("export", json.dumps({"bugs": RECORDS})),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 12 else "",
)
def test_ways_of_saving(read, name, content):
    assert issues(read(name, content)) == EXPECTED


def test_a_large_cell(read):
    (row,) = read("a.csv", 'Title,Body\nLog,"' + "a line\n" * 50_000 + '"').rows
    assert row.text.count("a line") == 50_000


@pytest.mark.parametrize(
    ("record", "id"),
    [
        ({"id": "I_kwDO", "number": 12}, 12),
        ({"id": 9001, "iid": 12.0}, 12),
        ({"id": 0}, 0),
        ({"instance_id": "a__b-12"}, "a__b-12"),
        ({"id": None}, "a.jsonl, line 1"),
        ({}, 1),
    ],
)
def test_an_id_is_what_people_call_the_issue_by(read, record, id):
    assert ids(read("a.jsonl", json.dumps(record | {"title": "Crash"}))) == [id]


def test_swe_benchs_fields_and_several_projects(read):
    rows = [
        {"instance_id": name, "repo": name, "problem_statement": "Crash\r\nof it", "patch": "+a"}
        for name in ("a/b", "c/d")
    ]
    backlog = read("a.jsonl", "\n".join(map(json.dumps, rows)))
    assert issues(backlog) == [(name, "Crash", "Crash\nof it") for name in ("a/b", "c/d")]
    assert "of 2 projects (a/b, c/d)" in backlog.notes[0]


def test_jira_clouds_blocks(read):
    def block(kind, *content):
        return {"type": kind, "content": list(content)}

    def text(words, **more):
        return {"type": "text", "text": words, **more}

    prose = block("paragraph", text("Call "), text("pay", marks=[{"type": "code"}]))
    fields = {"summary": "Crash", "description": block("doc", prose, block("codeBlock", text("a")))}
    backlog = read("a.json", json.dumps({"issues": [{"id": "1", "key": "A-1", "fields": fields}]}))
    assert issues(backlog) == [("A-1", "Crash", "Crash\n\nCall `pay`\n```\na\n```")]


@pytest.mark.parametrize(
    ("fields", "url"),
    [
        ({"url": "https://api.a.test/7", "html_url": "https://a.test/7"}, "https://a.test/7"),
        ({"URL": "https://reporter.test/demo"}, None),
        ({"url": "javascript:a=7"}, None),
    ],
)
def test_only_a_link_to_the_issue_is_kept(read, fields, url):
    assert read("a.json", json.dumps(RECORDS[0] | fields)).rows[0].url == url


def test_pull_requests_are_left_out(read):
    backlog = read("a.json", json.dumps([RECORDS[0] | {"pull_request": {}}, RECORDS[1]]))
    assert (ids(backlog), backlog.notes) == (["9"], ["left out 1 pull request"])


def test_bad_lines_cost_only_themselves(read):
    bad = ['{"title": "cut off', "2024 was no JSON", '{"id": 3}', '{"id": 4, "body": [1]}']
    backlog = read("a.jsonl", "\n".join([LINES[0], *bad, "[" * 9 + '{"a":' * 99_999, LINES[1]]))
    assert ids(backlog) == ["7", "9"]
    causes = ["not JSON", "not a JSON object", "no title or description", "its title", "not JSON"]
    for line, (problem, cause) in enumerate(zip(problems(backlog), causes, strict=True), 2):
        assert problem.startswith(f"a.jsonl, line {line}: {cause}")


def test_damage_in_an_array_costs_one_item(read):
    records = [RECORDS[0], {"title": "BAD", "labels": [{"name": "x"}]}, RECORDS[1]]
    backlog = read("a.json", json.dumps(records, indent=2).replace('"BAD"', "BAD"))
    assert ids(backlog) == ["7", "9"]
    assert problems(backlog) == ["a.json, line 7: not JSON (Expecting value at line 8, column 14)"]

    backlog = read("a.json", json.dumps([RECORDS[0], None, *RECORDS[::-1]])[:-20])
    assert ids(backlog) == ["7", "9"]
    assert [it.partition(":")[0] for it in problems(backlog)] == [
        f"a.json, item {n}" for n in (2, 4)
    ]


def test_bad_rows_of_a_table_cost_only_themselves(read):
    backlog = read("a.csv", 'ID,Title,Body\n1,A,"open\nstill\n2,B,"b"\n3,C,x,y\n4,D\n5,E,"cut')
    assert ids(backlog) == ["2", "4"]
    unclosed, wide, cut = problems(backlog)
    assert unclosed.startswith("a.csv, line 2: a quote is not closed")
    assert "up to line 3" in unclosed
    assert wide.startswith("a.csv, line 5: it has 4 cells for 3 columns")
    assert cut.startswith("a.csv, line 7: a quote is not closed")


def test_columns_of_other_names(read):
    german = table("Vorgang,Titel,Beschreibung", delimiter=";")
    with pytest.raises(InputError, match=r"\(Vorgang, Titel, Beschreibung\): name them with"):
        read("a.csv", german)
    assert "only titles are read" in read("a.csv", german, title="titel").notes[0]
    with pytest.raises(InputError, match="no field is called Text: choose from Vorgang"):
        read("a.csv", german, title="Titel", bodies=["Text"])
    backlog = read("a.csv", german, id="Vorgang", title="Titel", bodies=["Beschreibung"])
    assert (issues(backlog), backlog.notes) == (EXPECTED, [])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b" \n", "it is empty"),
        (b"PK\x03\x04", "save it as CSV"),
        (gzip.compress(b"a" * 99, mtime=0)[:-9], "damaged gzip"),
    ],
)
def test_a_file_that_is_no_backlog(read, content, cause):
    with pytest.raises(InputError, match=f"^export: .*{cause}"):
        read("export", content)


def test_a_folder(tmp_path):
    files = {
        "10.md": "# Crash\n\nDescription\n".encode("utf-16"),
        "9.log": b'{"level": "error", "body": "Oh"}\n{"level": "info"}\n',
        "new/export.csv": table().encode(),
        "new/shot.png": b"\x89PNG\r\n",
        ".git/HEAD": b"ref",
        ".DS_Store": b"\0",
    }
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)

    backlog = read_backlog([str(tmp_path)], FieldNames.of())

    assert ids(backlog) == ["9.log", "10.md", "7", "9"]
    assert backlog.rows[1].title == "Crash"
    assert problems(backlog) == ["new/shot.png: it is not text"]

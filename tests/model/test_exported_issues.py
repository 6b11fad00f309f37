"""Issues as trackers export them, and as editors and shells encode them."""

import json

import pytest

from grepo_indexer.errors import InputError
from grepo_model.issue.formats.decode import decode_text
from grepo_model.issue.frames import Frame
from grepo_model.issue.reader import read_issue
from grepo_model.request import Request

ISSUES = [{"number": n, "title": f"Crash {n}", "body": "It stops.\nAlways."} for n in (1, 2)]
EXPORTS = {
    "array": json.dumps,
    "lines": lambda issues: "".join(f"{json.dumps(issue)}\n" for issue in issues),
    "jq": lambda issues: "\n".join(json.dumps(issue, indent=2) for issue in issues),
    "pages": lambda issues: "".join(json.dumps([issue]) for issue in issues),
    "search": lambda issues: json.dumps({"total_count": 2, "items": issues}),
    "jira": lambda issues: json.dumps(
        {"issues": [{"fields": {"summary": i["title"], "description": i["body"]}} for i in issues]}
    ),
}


@pytest.mark.parametrize("export", EXPORTS)
def test_several_are_refused_and_one_is_read(export):
    with pytest.raises(InputError, match="holds 2 issues: give one at a time"):
        Request(EXPORTS[export](ISSUES))
    assert read_issue(Request(EXPORTS[export](ISSUES[:1])).issue).text == (
        "Crash 1\nIt stops.\nAlways."
    )


@pytest.mark.parametrize(
    "text",
    [
        '{"level": "info", "event": "start"}\n{"level": "error", "event": "stop"}',
        '{"severity_text": "INFO", "body": "start"}\n{"severity_text": "ERROR", "body": "stop"}',
        f"These rows are lost:\n{json.dumps(ISSUES)}",
        f"{json.dumps(ISSUES)}\nThese rows are lost.",
    ],
)
def test_a_log_or_quoted_data_is_one_issue(text):
    assert read_issue(Request(text).issue).text == text


TRACEBACK = """

Traceback (most recent call last):
  File "D:\\app\\{}.py", line 6, in read
    size = row["size"]
KeyError: 'size'
"""


@pytest.mark.parametrize(
    ("encoding", "title"),
    [
        ("cp1252", "Größe wird falsch berechnet"),
        ("cp1252", "Le résumé échoue après la mise à jour"),
        ("cp1252", "It doesn\u2019t work \u2013 see below"),
        ("gbk", "读取空文件时程序崩溃"),
        ("utf-16", "空のファイルを読むと落ちます"),
        ("utf-16-le", "It stops"),
        ("utf-32", "It stops"),
    ],
)
def test_a_report_in_another_encoding(encoding, title):
    for name in ("io", title.split()[0]):
        text = title + TRACEBACK.format(name)
        assert decode_text(text.encode(encoding)) == text


@pytest.mark.parametrize("text", ["", "é", "±1", "x²", "a→b", "“a”", "++--", "# coding: cp1251\né"])
def test_utf_8_is_never_taken_for_something_else(text):
    assert decode_text(text.encode()) == text


@pytest.mark.parametrize(
    "title",
    [
        "止まる。".encode("cp932"),
        "Ошибка".encode("cp1251"),
        "“ok”".encode()[:-1],
        bytes(range(256)),
    ],
)
def test_a_traceback_is_read_whatever_bytes_stand_around_it(title):
    issue = read_issue(decode_text(title + TRACEBACK.format("io").encode()))
    assert issue.tracebacks == ((Frame("D:/app/io.py", 6, "read", 'size = row["size"]'),),)

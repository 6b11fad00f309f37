"""Stacks as data, and as tools other than CPython lay them out."""

import csv
import io
import json
from dataclasses import replace

import pytest

from grepo_model.issue.frames import Frame
from grepo_model.issue.reader import read_issue

CLI = Frame("/app/pkg/cli.py", 8, "main", "read(path)")
IO = Frame("/app/pkg/io.py", 133, "read", 'return parse(rows["text"])')
WITH_CODE = (CLI, IO)
BARE = tuple(replace(frame, code="") for frame in WITH_CODE)
ERROR = "ValueError: empty header"
PRINTED = [f'  File "{f.path}", line {f.line}, in {f.function}\n    {f.code}\n' for f in WITH_CODE]
CPYTHON = f"Traceback (most recent call last):\n{''.join(PRINTED)}{ERROR}"


def structlog(kind="ValueError", frames=BARE, **more):
    return {
        "exc_type": kind,
        "exc_value": "empty header",
        "is_cause": False,
        "frames": [{"filename": f.path, "lineno": f.line, "name": f.function} for f in frames],
    } | more


def sentry(frame):
    frames = [{"filename": f.path[5:], "function": f.function} | frame(f) for f in WITH_CODE]
    exception = {"type": "ValueError", "value": "empty header", "stacktrace": {"frames": frames}}
    return {"values": [exception]}


def lambda_error(stack):
    return {"errorMessage": "empty header", "errorType": "ValueError", "stackTrace": stack}


def sdk_frame(frame):
    variables = {"last": "KeyError: 'size'", "ratio": 0.5, "rows": [[], {}]}
    code = f"    {frame.code}"
    return {"abs_path": frame.path, "lineno": frame.line, "context_line": code, "vars": variables}


def api_frame(frame):
    context = [[frame.line - 1, "    setup()"], [frame.line, f"    {frame.code}"]]
    return {"absPath": frame.path, "lineNo": frame.line, "context": context}


POWERTOOLS = [
    {"file": f.path, "line": f.line, "function": f.function, "statement": f.code} for f in WITH_CODE
]
RECORDS = {
    "sentry's sdk": ({"level": "error", "exception": sentry(sdk_frame)}, WITH_CODE),
    "sentry's api": ({"title": "Oh", "entries": [{"data": sentry(api_frame)}]}, WITH_CODE),
    "structlog": ({"event": "failed", "exception": [structlog()]}, BARE),
    "airflow": ({"level": "error", "event": "Task failed", "error_detail": [structlog()]}, BARE),
    "lambda": (lambda_error(PRINTED), WITH_CODE),
    "early lambda": (
        lambda_error([[f.path, f.line, f.function, f.code] for f in WITH_CODE]),
        WITH_CODE,
    ),
    "powertools": (
        {"stack_trace": {"type": "ValueError", "value": "empty header", "frames": POWERTOOLS}},
        WITH_CODE,
    ),
}


def as_csv(*rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def behind(prefix, text):
    return "\n".join((prefix + line).rstrip() for line in text.splitlines())


WRITINGS = {
    "one line": json.dumps,
    "indented": lambda record: json.dumps(record, indent=2),
    "python": repr,
    "in a log": lambda record: f"2024-05-01 12:00:03 it's over: {json.dumps(record)} [done]",
    "quoted": lambda record: behind("> ", json.dumps(record, indent=2)),
    "fenced": lambda record: f"```json\n{json.dumps(record, indent=2)}\n```",
    "within json": lambda record: json.dumps({"log": json.dumps(record), "stream": "stderr"}),
    "csv": lambda record: as_csv(["time", "message"], ["12:00", json.dumps(record)]),
    "cut short": lambda record: json.dumps(record).rstrip("]}") + " ...",
}


@pytest.mark.parametrize("writing", WRITINGS)
def test_frames_as_data(writing):
    for name, (record, frames) in RECORDS.items():
        issue = read_issue(f"Crash\n{WRITINGS[writing](record)}\nIt began in May.")
        assert (issue.tracebacks, issue.errors) == ((frames,), (ERROR,)), name
        assert (issue.title, issue.lines[-1].text) == ("Crash", "It began in May."), name


def test_a_bare_record_is_titled_by_its_error_and_keeps_its_message():
    issue = read_issue(json.dumps(RECORDS["airflow"][0], indent=2))
    assert issue.title == ERROR
    assert "Task failed" in issue.text


def test_structlog_lists_an_effect_before_its_cause_and_nests_a_group():
    member = [structlog("OSError", BARE[:1])]
    chain = [structlog("ExceptionGroup", exceptions=[member]), structlog("KeyError", BARE[1:])]
    issue = read_issue(json.dumps({"exception": chain}))
    assert issue.tracebacks == (BARE[1:], BARE, BARE[:1])


def test_py_spys_json_begins_at_the_innermost_frame():
    frames = [{"name": f.function, "filename": f.path, "line": f.line} for f in BARE[::-1]]
    threads = [{"thread_id": 1, "owns_gil": True, "frames": frames}]
    assert read_issue(json.dumps(threads, indent=2)).tracebacks == (BARE,)


def test_other_frames_are_no_stack():
    text = 'Crash\n{"frames": [{"name": "first", "duration": 5}, 2, [3], "four"]}'
    assert (read_issue(text).text, read_issue(text).tracebacks) == (text, ())


LAYOUTS = {
    "sentry's page": """
ValueError
empty header
mechanism
logging

/app/pkg/io.py in read at line 133
In App
    log("error: no rows")
last
"KeyError: 'size'"

/app/pkg/cli.py in main at line 8
In App
""",
    "sentry's page, oldest first": """
Stack Trace
Oldest
ValueError
empty header
/app/pkg/cli.py in main at line 8
/app/pkg/io.py in read at line 133
""",
    "sentry's markdown": """
### Exception 1
**Type:** ValueError
**Value:** empty header

#### Stacktrace

```
 read in /app/pkg/io.py [Line 133] (In app)
    log("error: no rows")
    return parse(rows["text"])  <-- SUSPECT LINE
---
Variable values:
{
  "last": "KeyError: 'size'"
}

=======
 main in /app/pkg/cli.py [Line 8] (Not in app)
    read(path)  <-- SUSPECT LINE
    close()
```
""",
    "twisted, brief": """
Traceback: <class 'ValueError'>: empty header
/app/pkg/cli.py:8:main
--- <exception caught here> ---
/app/pkg/io.py:133:read
""",
    "twisted": f"""
Traceback (most recent call last):
{PRINTED[0]}--- <exception caught here> ---
{PRINTED[1]}{ERROR}
""",
    "twisted, verbose": """
*--- Failure #1 ---
/app/pkg/cli.py:8: main(...)
 [ Locals ]
  last : "KeyError: 'size'"
 ( Globals )
/app/pkg/io.py:133: read(...)
 [Capture of Locals and Globals disabled (use captureVars=True)]
ValueError: empty header
*--- End of Failure #1 ---
""",
    "py-spy": """
Thread 41 (active+gil): "MainThread"
    read (/app/pkg/io.py:133)
        Arguments:
            last: "KeyError: 'size'"
    main (/app/pkg/cli.py:8)
""",
    "asyncio's stack": f"""
Stack for <Task pending coro=<main() running at /app/pkg/cli.py:8>> (most recent call last):
{"".join(PRINTED)}""",
    "asyncio's creation": f"""
source_traceback: Object created at (most recent call last):
{"".join(PRINTED)}""",
    "asyncio's task": """
task: <Task pending coro=<main() running at /app/pkg/cli.py:8> \
wait_for=<Task pending coro=<read() running at /app/pkg/io.py:133>> created at /app/run.py:2>
""",
    "asyncio's call graph": """
* Task(name='reader', id=0x7f01)
  + Call stack:
  |   File '/app/pkg/io.py', line 133, in async read()
  + Awaited by:
    * Task(name='Task-1', id=0x7f02)
      + Call stack:
      |   File '/app/pkg/cli.py', line 8, in async main()
""",
    "asyncio's tree": """
└── (T) Task-1
    └──  main /app/pkg/cli.py:8
        └──  read /app/pkg/io.py:133
""",
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_other_tools_layouts_and_orders(layout):
    text = LAYOUTS[layout]
    frames = WITH_CODE if "read(path)" in text else BARE
    errors = (ERROR,) if "ValueError" in text else ()
    for pasted in (text, behind("> ", text), behind("web-1  | ", text)):
        issue = read_issue(f"Crash\n{pasted}")
        assert (issue.tracebacks, issue.errors) == ((frames,), errors)
    assert read_issue(text * 2).tracebacks == (frames, frames)
    assert read_issue(text + CPYTHON).tracebacks == (frames, WITH_CODE)


def test_a_frame_that_sentrys_page_has_folded_away():
    issue = read_issue(LAYOUTS["sentry's page"] + "Called from: celery/trace.py in run")
    assert issue.tracebacks == ((Frame("celery/trace.py", None, "run"), *BARE),)


@pytest.mark.parametrize(
    "text",
    [
        "The cause is in read (pkg/io.py:133)",
        "pkg/io.py:133:pass",
        "RuntimeError: Task <Task pending coro=<read() running at pkg/io.py:133>> got a bad future",
        "<Task finished coro=<read() done, defined at pkg/io.py:130> created at pkg/cli.py:8>",
    ],
)
def test_a_place_that_is_no_frame_is_a_mention(text):
    issue = read_issue(f"Crash\n{text}")
    assert (issue.tracebacks, issue.paths[0].path) == ((), "pkg/io.py")


@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_traceback_in_csv(delimiter):
    short = "".join(f"{f.path}:{f.line}: in {f.function}\n    {f.code}\n" for f in WITH_CODE)
    for rows in (
        [["Summary", "Description", "Owner"], ["It stops", CPYTHON, "ops"]],
        [["It stops", f"{short}{ERROR}"]],
        [["12:00:03", line] for line in CPYTHON.splitlines()],
    ):
        issue = read_issue("Crash\n" + as_csv(*rows, delimiter=delimiter))
        assert (issue.tracebacks, issue.errors) == ((WITH_CODE,), (ERROR,))


def test_a_cell_that_was_copied_without_its_own_quotes():
    assert read_issue(CPYTHON.replace('"', '""')).tracebacks == (WITH_CODE,)


@pytest.mark.parametrize(
    ("printed", "path"),
    [
        ("pkg\\io.pyc", "pkg/io.py"),
        ("library.zip/pkg/io.pyo", "library.zip/pkg/io.py"),
        ("pkg/__pycache__/io.cpython-312.opt-1.pyc", "pkg/io.py"),
        ("<frozen pkg.io>", "pkg/io.py"),
        ("build\\out00-PYZ.pyz\\pkg.io", "pkg/io.py"),
        ("app.pyz/io.py", "app.pyz/io.py"),
        ("<frozen abc>", "<frozen abc>"),
        ("<frozen importlib._bootstrap>", "<frozen importlib._bootstrap>"),
    ],
)
def test_a_frozen_programs_frame_names_its_source(printed, path):
    issue = read_issue(f'Crash\n  File "{printed}", line 133, in read\n{ERROR}')
    assert issue.tracebacks == ((Frame(path, 133, "read"),),)

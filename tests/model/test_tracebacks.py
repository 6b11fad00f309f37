"""Tracebacks as tools print them, and as people then paste them."""

import html
import json
import re
from dataclasses import replace

import pytest

from grepo_model.issue.frames import Frame
from grepo_model.issue.reader import Part, PathMention, read_issue
from grepo_model.issue.rewriter import rewrite

FORMS = {
    "cpython 3.8": """
Traceback (most recent call last):
  File "/app/pkg/cli.py", line 8, in main
    read(path)
  File "/app/pkg/io.py", line 133, in read
    return parse(text)
ValueError: empty header
""",
    "cpython 3.13": """
Traceback (most recent call last):
  File "/app/pkg/cli.py", line 8, in main
    read(path)
    ~~~~^^^^^^
  File "/app/pkg/io.py", line 133, in read
    return parse(text)
           ~~~~~^^^^^^
  [Previous line repeated 2 more times]
ValueError: empty header
""",
    "cpython": """
Traceback (most recent call last):
  File "/app/pkg/cli.py", line 8, in main
    read(path)
  File "/app/pkg/io.py", line 133, in read
    return parse(text)
           ^^^^^^^^^^^
ValueError: empty header
""",
    "cpython 3.14": """
Traceback (most recent call last):
  File "/app/pkg/cli.py", line 8, in main
    read(path)
    ...<3 lines>...
    )
    ^
  File "/app/pkg/io.py", line 133, in read
    return parse(text)
ValueError: empty header
""",
    "ipython 7": """
ValueError                                Traceback (most recent call last)
/app/pkg/cli.py in main(path)
      7     setup()
----> 8     read(path)

/app/pkg/io.py in read(path)
    132     text = load(path)
--> 133     return parse(text)

ValueError: empty header
""",
    "ipython 8": """
File /app/pkg/cli.py:8, in main(path)
----> 8     read(path)

File /app/pkg/io.py:133, in read(path)
    132     text = load(path)
--> 133     return parse(text)

ValueError: empty header
""",
    "colab": """
[/app/pkg/cli.py](https://localhost:8080/#) in main(path)
----> 8     read(path)
[/app/pkg/io.py](https://localhost:8080/#) in read(path)
--> 133     return parse(text)
ValueError: empty header
""",
    "pytest": """
/app/pkg/cli.py:8: in main
    read(path)
/app/pkg/io.py:133: in read
    return parse(text)
E   ValueError: empty header
""",
    "pytest long": """
    def main(path):
        setup()
>       read(path)

/app/pkg/cli.py:8:
_ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _

path = ''

    def read(path):
        def parse(text): ...
>       return parse(text)
               ^^^^^^^^^^^
E       ValueError: empty header

/app/pkg/io.py:133: ValueError
""",
    "vs code notebook": """
File [/app/pkg/cli.py:8](file:///app/pkg/cli.py:8), in main(path)
----> [8](file:///app/pkg/cli.py:8)     read(path)

File /app/pkg/io.py:133, in read(path)
    <a href='file:///app/pkg/io.py?line=131'>132</a>     text = load(path)
--> <a href='file:///app/pkg/io.py?line=132'>133</a>     return parse(text)

ValueError: empty header
""",
    "rich": """
╭───── Traceback (most recent call last) ─────╮
│ /app/pkg/cli.py:8 in main                   │
│                                             │
│   7 │   setup()                             │
│ ❱ 8 │   read(path)                          │
│                                             │
│ ╭─ locals ──╮                               │
│ │ path = '' │                               │
│ ╰───────────╯                               │
│                                             │
│ /app/pkg/i                                  │
│ o.py:133 in                                 │
│ read                                        │
│                                             │
│ ❱ 133 │   │   return parse(text)            │
╰─────────────────────────────────────────────╯
ValueError: empty header
""",
    "rich in ascii": """
+- Traceback (most recent call last) --+
| /app/pkg/cli.py:8 in                 |
| main                                 |
|                                      |
| > 8     read(path)                   |
|                                      |
| /app/pkg/io.py:133 in read           |
|                                      |
| \\u2771 133     return parse(text)        |
+--------------------------------------+
ValueError: empty header
""",
    "django's page": """
Exception Type:\tValueError
Exception Value:\t
empty header
Exception Location:\t/app/pkg/io.py, line 133, in read
Traceback Switch to copy-and-paste view
/app/pkg/cli.py, line 8, in main
    read(path) …
Local vars
/app/pkg/io.py, line 133, in read
    return parse(text)
           ^^^^^^^^^^^ …
Local vars
""",
    "django's text": """
Traceback (most recent call last):
  File "/app/pkg/cli.py", line 8, in main
    read(path)
  File "/app/pkg/io.py", line 133, in read
    return parse(text)

Exception Type: ValueError at /cart/
Exception Value: empty header
""",
    "django 2's text": """
Traceback:

File "/app/pkg/cli.py" in main
  8.     read(path)

File "/app/pkg/io.py" in read
  133.     return parse(text)

Exception Type: ValueError at /cart/
Exception Value: empty header
""",
    "tensorflow": """
    /app/pkg/cli.py:8 main  *
        read(path)
    /app/pkg/io.py:133 read
        return parse(text)

    ValueError: empty header
""",
    "coloured": """
  File \x1b[35m"/app/pkg/cli.py"\x1b[0m, line \x1b[35m8\x1b[0m, in \x1b[35mmain\x1b[0m
    \x1b[31mread\x1b[0m\x1b[1;31m(path)\x1b[0m
  File \x1b[35m"/app/pkg/io.py"\x1b[0m, line \x1b[35m133\x1b[0m, in \x1b[35mread\x1b[0m
    return parse(text)
\x1b]0;a window's title\a\x1b[1;35mValueError\x1b[0m: empty header
""",
}
FRAMES = (
    Frame("/app/pkg/cli.py", 8, "main", "read(path)"),
    Frame("/app/pkg/io.py", 133, "read", "return parse(text)"),
)


def behind(prefix):
    return lambda text: "\n".join(
        (prefix.format(number) + line).rstrip() for number, line in enumerate(text.splitlines())
    )


MEMBER = behind("    | ")(FORMS["cpython"].strip())
GROUP = f"""
  + Exception Group Traceback (most recent call last):
  |   File "/app/run.py", line 2, in <module>
  |     gather()
  | ExceptionGroup: two (2 sub-exceptions)
  +-+---------------- 1 ----------------
{MEMBER}
    +---------------- 2 ----------------
{MEMBER}
    +------------------------------------
"""
FAULT = """
Current thread 0x01 [python] (most recent call first):
  File "io.py", line 133 in read
  File "cli.py", line 8 in main
  Binary file "/lib/libc.so.6", at +0x3c050 [0x7fb1]
Extension modules: zlib (total: 1)
"""
CAUSE = "\nThe above exception was the direct cause of the following exception:\n"
OTHER_FORMS = {
    "group": GROUP,
    "faulthandler": FAULT,
    "warning": "\n/app/pkg/io.py:12: RuntimeWarning: divide by zero\n  a / b\n",
    "chain": CAUSE.join([FORMS["cpython"]] * 2),
    "rich's chain": CAUSE.join([FORMS["rich"]] * 2),
    "pytest's two forms": "\n_____ test_it _____".join(["", FORMS["pytest long"], FORMS["pytest"]]),
    "coloured pytest": FORMS["pytest long"].replace("setup()", '\x1b[94msetup("a")\x1b[0m'),
    "four digits": FORMS["ipython 7"].replace("--> 133", "-> 1333"),
}
PASTINGS = {
    "quoted": behind("> "),
    "quoted twice": behind("> > "),
    "log": behind("2024-05-01 12:00:{:02},120 ERROR worker: "),
    "journal": behind("May  1 12:00:{:02} host gunicorn[41]: "),
    "compose": behind("web-1  | "),
    "mpi": behind("[1,0]<stderr>: "),
    "github actions": behind("2024-05-01T12:00:{:02}.1234567Z "),
    "indented": behind("    "),
    "json string": json.dumps,
    "json without its quotes": lambda text: json.dumps(text)[1:-1],
    "python string": repr,
    "html": html.escape,
    "html with breaks": lambda text: html.escape(text).replace("\n", "<br>"),
    "smart quotes": lambda text: re.sub('"(.*?)"', "\u201c\\1\u201d", text),
    "hard spaces": lambda text: text.replace("  ", "\xa0 "),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "fenced": "```pytb{}```".format,
    "jira": lambda text: f"{{code:python}}{text}{{code}}",
}


def findings(text):
    issue = read_issue(text)
    mentions = {entity.text for entity in rewrite(issue).entities}
    return issue.tracebacks, issue.errors, issue.paths, mentions


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_frames(form):
    issue = read_issue("Crash" + FORMS[form])
    assert issue.tracebacks == (FRAMES,)
    assert issue.errors == ("ValueError: empty header",)


@pytest.mark.parametrize("pasting", PASTINGS)
def test_each_pasting_gives_the_same_frames_and_mentions(pasting):
    for form, text in (FORMS | OTHER_FORMS).items():
        assert findings("Crash\n" + PASTINGS[pasting](text)) == findings(f"Crash\n{text}"), form


@pytest.mark.parametrize("form", FORMS)
def test_a_traceback_that_an_input_box_flattened(form):
    text = "Crash" + FORMS[form]
    assert findings(text.replace("\n", " ")) == findings(text)
    assert read_issue(text.replace("\n", " ")).title == "Crash"


@pytest.mark.parametrize("form", ["cpython 3.8", "cpython 3.13", "pytest", "rich", "django's page"])
def test_flattening_may_also_collapse_spaces(form):
    issue = read_issue(" ".join(FORMS[form].split()))
    assert (issue.tracebacks, issue.errors) == ((FRAMES,), ("ValueError: empty header",))


@pytest.mark.parametrize("form", [form for form in OTHER_FORMS if form != "warning"])
def test_the_other_forms_flattened(form):
    text = "Crash" + OTHER_FORMS[form]
    assert read_issue(text.replace("\n", " ")).tracebacks == read_issue(text).tracebacks != ()


def test_a_flattened_warning_keeps_its_place():
    issue = read_issue("Noise" + OTHER_FORMS["warning"].replace("\n", " "))
    assert issue.tracebacks == ((Frame("/app/pkg/io.py", 12, None),),)


@pytest.mark.parametrize("form", ["cpython", "ipython 8", "pytest", "django's page"])
def test_doubled_line_ends(form):
    assert findings(FORMS[form].replace("\n", "\n\n")) == findings(FORMS[form])


def test_the_error_that_vs_code_copies_from_a_notebook():
    error = {"name": "ValueError", "message": "empty header", "stack": FORMS["ipython 8"]}
    assert read_issue(json.dumps(error, indent="\t")).tracebacks == (FRAMES,)


def test_richs_box_without_its_top():
    assert read_issue(FORMS["rich"].partition("╮")[2]).tracebacks == (FRAMES,)


def test_a_record_of_a_json_log_even_if_cut_short():
    record = json.dumps({"level": "error", "exc_info": FORMS["cpython"].strip(), "pid": 7})
    assert read_issue(record).tracebacks == (FRAMES,)
    assert read_issue(record).title == "ValueError: empty header"
    assert read_issue(record.partition("ValueError")[0]).tracebacks == (FRAMES,)


def test_colours_whose_escape_was_spelled_out():
    for escape in ("^[", "\ufffd"):
        text = FORMS["cpython"].replace("read", f"{escape}[35mread{escape}[0m")
        assert read_issue(text).tracebacks == (FRAMES,)


@pytest.mark.parametrize("folder", ["C:\\new\\Tools", "C:\\Users\\Zoë Ng", "new\\node"])
def test_a_windows_path_is_no_escaped_string(folder):
    text = FORMS["cpython"].replace("/app/pkg/", f"{folder}\\")
    moved = folder.replace("\\", "/")
    frames = tuple(replace(frame, path=frame.path.replace("/app/pkg", moved)) for frame in FRAMES)
    assert read_issue(text).tracebacks == (frames,)
    assert read_issue(f"Crash\n{json.dumps(text)}").tracebacks == (frames,)


def test_source_that_holds_an_escaped_line_end_stays_whole():
    issue = read_issue(FORMS["ipython 7"].replace("parse(text)", r'"\n  ".join(rows)'))
    assert issue.tracebacks[0][-1].code == r'return "\n  ".join(rows)'


def test_an_exception_group_gives_a_traceback_for_each_exception():
    issue = read_issue(GROUP)
    outer = (Frame("/app/run.py", 2, "<module>", "gather()"),)
    assert issue.tracebacks == (outer, FRAMES, FRAMES)
    assert issue.errors == ("ExceptionGroup: two (2 sub-exceptions)", "ValueError: empty header")
    assert Part.PROSE not in {line.part for line in issue.lines}


@pytest.mark.parametrize(
    "cell",
    [
        "<ipython-input-3-9a69> in hook()",
        "Input In [3], in hook()",
        "Cell In[3], line 2, in hook()",
    ],
)
def test_a_notebooks_cell_is_a_frame_of_its_own(cell):
    text = FORMS["ipython 8"].replace("ValueError", f"{cell}\n----> 2     stop()\n\nValueError")
    issue = read_issue("-" * 75 + text)
    assert issue.tracebacks == ((*FRAMES, Frame("<cell>", 2, "hook", "stop()")),)
    assert issue.title == "ValueError: empty header"


@pytest.mark.parametrize(
    "joint",
    [
        "During handling of the above exception, another exception occurred:",
        "The above exception was the direct cause of the following exception:",
    ],
)
def test_a_chain_gives_a_traceback_for_each_exception(joint):
    issue = read_issue(FORMS["cpython"] + joint + FORMS["cpython"].replace("133", "140"))
    assert [frames[-1].line for frames in issue.tracebacks] == [133, 140]
    assert issue.title == "ValueError: empty header"
    assert Part.PROSE not in {line.part for line in issue.lines}


@pytest.mark.parametrize("form", ["django's page", "django's text"])
@pytest.mark.parametrize(
    "joint",
    [
        "During handling of the above exception (no size), another exception occurred:",
        "The above exception (no size) was the direct cause of the following exception:",
    ],
)
def test_django_gives_the_first_error_of_a_chain_in_its_joint(form, joint):
    issue = read_issue(re.sub(r"(?m)^.*io\.py.*\n    return", rf"{joint}\n\g<0>", FORMS[form]))
    assert issue.tracebacks == ((FRAMES[0],), (FRAMES[1],))
    assert set(issue.errors) == {"no size", "ValueError: empty header"}
    assert issue.title == "ValueError: empty header"


def test_faulthandler_lists_the_innermost_frame_first():
    issue = read_issue(FAULT)
    assert issue.tracebacks == ((Frame("cli.py", 8, "main"), Frame("io.py", 133, "read")),)
    assert " ".join(line.text for line in issue.lines).split() == [
        *(":", "io.py", "read", "cli.py", "main")
    ]


def test_a_warning_and_a_windows_path():
    issue = read_issue("Noise\nC:\\env\\pkg\\io.py:12: RuntimeWarning: divide by zero\n  a / b")
    assert issue.tracebacks == ((Frame("C:/env/pkg/io.py", 12, None, "a / b"),),)
    assert issue.errors == ("RuntimeWarning: divide by zero",)


def test_pytests_long_form_is_one_traceback_for_each_test():
    failure = """
___________ test_it ___________

    def test_it():
>       assert main(" ")

tests/test_io.py:4:
_ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _
pkg/cli.py:8: in main
    read(path)
_ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _

    def read(text):
>       raise BadHeader("empty")
E       ValueError: empty

pkg/io.py:12: BadHeader
"""
    frames = (
        Frame("tests/test_io.py", 4, "test_it", 'assert main(" ")'),
        Frame("pkg/cli.py", 8, "main", "read(path)"),
        Frame("pkg/io.py", 12, "read", 'raise BadHeader("empty")'),
    )
    assert read_issue(failure * 2).tracebacks == (frames, frames)


@pytest.mark.parametrize("error", ["StopIteration", "pkg.errors.Invalid: no URL"])
def test_any_exception_ends_a_traceback_and_a_source_line_does_not(error):
    issue = read_issue(
        'Crash\n  File "a.py", line 1, in f\n    log("error: %s", g())\n'
        f'  File "a.py", line 5, in g\n    next(rows)\n{error}\n1. Run it'
    )
    assert [len(frames) for frames in issue.tracebacks] == [2]
    assert issue.errors == (error,)
    assert issue.lines[-1].part is Part.PROSE


def test_a_place_in_a_sentence_is_no_frame():
    issue = read_issue("Crash at io.py:78 in the send method")
    assert (issue.tracebacks, issue.paths) == ((), (PathMention("io.py", 78),))

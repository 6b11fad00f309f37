import pytest

from grepo_model.issue.reader import Part, PathMention, read_issue
from grepo_model.issue.tracebacks import Frame

FORMS = {
    "cpython": """
Traceback (most recent call last):
  File "/app/pkg/cli.py", line 8, in main
    read(path)
  File "/app/pkg/io.py", line 133, in read
    return parse(text)
           ^^^^^^^^^^^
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
    "coloured": """
  File \x1b[35m"/app/pkg/cli.py"\x1b[0m, line \x1b[35m8\x1b[0m, in \x1b[35mmain\x1b[0m
    read(path)
  File \x1b[35m"/app/pkg/io.py"\x1b[0m, line \x1b[35m133\x1b[0m, in \x1b[35mread\x1b[0m
    return parse(text)
\x1b[1;35mValueError\x1b[0m: empty header
""",
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_the_same_frames(form):
    issue = read_issue("Crash" + FORMS[form])
    assert issue.tracebacks == (
        (
            Frame("/app/pkg/cli.py", 8, "main", "read(path)"),
            Frame("/app/pkg/io.py", 133, "read", "return parse(text)"),
        ),
    )
    assert issue.errors == ("ValueError: empty header",)


def test_a_chain_gives_a_traceback_for_each_exception():
    joint = "\nDuring handling of the above exception, another exception occurred:\n"
    issue = read_issue(FORMS["cpython"] + joint + FORMS["cpython"].replace("133", "140"))
    assert [frames[-1].line for frames in issue.tracebacks] == [133, 140]
    assert issue.title == "ValueError: empty header"


def test_faulthandler_lists_the_innermost_frame_first():
    issue = read_issue(
        "Current thread 0x01 (most recent call first):\n"
        '  File "io.py", line 133 in read\n  File "cli.py", line 8 in main'
    )
    assert [frame.function for frame in issue.tracebacks[0]] == ["main", "read"]


def test_a_warning_and_a_windows_path():
    issue = read_issue("Noise\nC:\\env\\pkg\\io.py:12: RuntimeWarning: divide by zero")
    assert issue.tracebacks == ((Frame("C:/env/pkg/io.py", 12, None),),)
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
        Frame("tests/test_io.py", 4, None, 'assert main(" ")'),
        Frame("pkg/cli.py", 8, "main", "read(path)"),
        Frame("pkg/io.py", 12, None, 'raise BadHeader("empty")'),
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

"""Tracebacks as terminals and mail programs wrap them."""

import textwrap

import pytest

from grepo_model.issue.reader import read_issue

FOLDER = "/home/user/.local/lib/python3.11/site-packages/package"
FORMS = {
    "cpython": f"""\
Traceback (most recent call last):
  File "{FOLDER}/command_line.py", line 1208, in run_from_arguments
    return read_header(arguments.path, strict=not arguments.lenient)
           ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^
  File "{FOLDER}/reading.py", line 133, in read_header
    raise ValueError(message)
ValueError: the header is empty, and the rows below it have no names to go by""",
    "frozen": f"""\
Traceback (most recent call last):
  File "{FOLDER}/command_line.py", line 1208, in <module>
  File "{FOLDER}/reading.py", line 133, in read_header
KeyboardInterrupt""",
    "in a log": f"""\
12:00:03 ERROR Traceback (most recent call last):
12:00:03 ERROR   File "{FOLDER}/command_line.py", line 1208, in run_from_arguments
12:00:03 ERROR     return read_header(arguments.path)
12:00:03 ERROR   File "{FOLDER}/reading.py", line 133, in read_header
12:00:03 ERROR     raise ValueError(message)
12:00:03 ERROR ValueError: the header is empty""",
    "django's page": f"""\
{FOLDER}/command_line.py, line 1208, in run_from_arguments
    return read_header(arguments.path)
{FOLDER}/reading.py, line 133, in read_header
    raise ValueError(message)""",
    "pytest": f"""\
{FOLDER}/command_line.py:1208: in run_from_arguments
    return read_header(arguments.path, strict=not arguments.lenient)
{FOLDER}/reading.py:133: in read_header
    raise ValueError(message)
E   ValueError: the header is empty""",
    "ipython 7": f"""\
{FOLDER}/command_line.py in run_from_arguments(arguments)
-> 1208     return read_header(arguments.path)

{FOLDER}/reading.py in read_header(path, strict)
--> 133     raise ValueError(message)

ValueError: the header is empty""",
    "ipython 8": f"""\
File {FOLDER}/command_line.py:1208, in run_from_arguments(arguments)
-> 1208     return read_header(arguments.path)

File {FOLDER}/reading.py:133, in read_header(path, strict)
--> 133     raise ValueError(message)

ValueError: the header is empty""",
}


def at_a_column(line, width):
    return [line[start : start + width] for start in range(0, len(line), width)]


WRAPPINGS = {
    "terminal": at_a_column,
    "terminal, trimmed": lambda line, width: map(str.rstrip, at_a_column(line, width)),
    "words": textwrap.wrap,
    "mail": lambda line, width: textwrap.wrap(
        line, width, break_long_words=False, break_on_hyphens=False
    ),
    "quoted mail": lambda line, width: [f"> {row}" for row in textwrap.wrap(line, width) or [""]],
}


def wrapped(text, wrap, width):
    return "Crash\n\n" + "\n".join("\n".join(wrap(line, width)) for line in text.split("\n"))


def places(issue):
    return [[(f.path, f.line, f.function) for f in frames] for frames in issue.tracebacks]


@pytest.mark.parametrize("wrapping", WRAPPINGS)
@pytest.mark.parametrize("form", FORMS)
def test_frames_are_whole_at_every_width(form, wrapping):
    expected = places(read_issue(FORMS[form]))
    assert [len(frames) for frames in expected] == [2]
    wrong = {
        width: found
        for width in range(20, 125)
        if (found := places(read_issue(wrapped(FORMS[form], WRAPPINGS[wrapping], width))))
        != expected
    }
    assert wrong == {}


@pytest.mark.parametrize("wrapping", ["terminal", "mail"])
@pytest.mark.parametrize("width", [40, 50, 60, 72])
def test_source_lines_and_errors_are_whole_too(wrapping, width):
    issue = read_issue(wrapped(FORMS["cpython"], WRAPPINGS[wrapping], width))
    whole = read_issue(FORMS["cpython"])
    assert (issue.tracebacks, issue.errors) == (whole.tracebacks, whole.errors)


@pytest.mark.parametrize("source", ["main()", "raise", "StopIteration"])
def test_a_line_that_only_lost_its_indent_is_not_joined(source):
    text = f'Crash\nFile "{FOLDER}/reading.py", line 133, in read\n{source}'
    assert read_issue(text).text == text


def test_a_frame_whose_name_markdown_has_hidden_is_not_joined():
    text = 'Crash\nFile "run.py", line 2, in \nmain()\nValueError: the header is empty\nThanks'
    assert read_issue(text).text == text

"""A reporter's paths lead to this repository's files, and not to copies of them."""

from contextlib import closing

import pytest

from grepo_indexer.index import Index
from grepo_model.pipeline import Pipeline
from grepo_model.request import Request

READER = """
    def read_header(text):
        return text.split()[0]

    def skip_header(text):
        return text.split()[1:]
    """
COPIES = ("build/lib/Shop", "generated/Shop", "src/Shop/_vendor/Shop", "src/other")


@pytest.fixture(scope="module")
def localize(make_repo):
    files = {f"{folder}/Reader.py": READER for folder in ("src/Shop", *COPIES)}
    with closing(Index(make_repo(files).path)) as index:
        pipeline = Pipeline(index)
        yield lambda issue: pipeline.localize(Request(issue)).results


def with_reason(results, kind):
    return [
        (result.path, result.name, result.focus_lines)
        for result in results
        if kind in {reason.kind for reason in result.reasons}
    ]


@pytest.mark.parametrize(
    "path",
    [
        r"C:\Users\Zoë Ng\venv\Lib\site-packages\Shop\Reader.py",
        r"c:\users\zoë ng\venv\lib\site-packages\shop\reader.py",
        "/usr/lib/python3/dist-packages/Shop/Reader.py",
        "/env/lib/python3.8/site-packages/Shop-1.0-py3.8.egg/Shop/Reader.py",
        "/app/Shop/Reader.py",
        "~/My Work/shop/src/Shop/Reader.py",
        "./Shop/Reader.py",
    ],
)
def test_a_frame_of_another_machine_and_version(localize, path):
    found = localize(f'Crash\n  File "{path}", line 90, in read_header\n    return text.split()[0]')
    assert with_reason(found, "traceback") == [("src/Shop/Reader.py", "read_header", (2,))]


def test_case_counts_in_a_path_without_a_drive(localize):
    found = localize('Crash\n  File "/app/Shop/reader.py", line 2, in read_header')
    assert with_reason(found, "traceback") == []


def test_pytests_long_form_of_another_version(localize):
    found = localize(
        "    def read_header(text):\n>       return text.split()[0]\nE       IndexError: empty\n\n"
        "Shop/Reader.py:5: IndexError"
    )
    assert with_reason(found, "traceback") == [("src/Shop/Reader.py", "read_header", (2,))]


@pytest.mark.parametrize(
    "place",
    [
        "https://github.com/acme/shop/blob/main/src/Shop/Reader.py#L5-L6",
        r"C:\work\shop\src\Shop\Reader.py:5",
    ],
)
def test_a_permalink_or_a_place_in_prose(localize, place):
    found = localize(f"Wrong result\nThe cause is at {place}")
    assert ("src/Shop/Reader.py", "skip_header", (5,)) in with_reason(found, "mention")


def test_vendored_and_generated_copies_rank_below_the_source(localize):
    found = localize("`read_header` fails on empty text")
    best = {result.path for result in found[:2]}
    assert best == {"src/Shop/Reader.py", "src/other/Reader.py"}

"""A frame is credited to the function that it is in, or to none."""

import pytest

LOAD = "def load(name):\n    return {}\n"
FILES = {
    "app/__init__.py": "",
    "app/jobs.py": "def nightly(tasks):\n    return tasks.pop()()\n",
    "app/utils.py": LOAD.format("REGISTRY[name]"),
    "app/io/__init__.py": "",
    "app/io/files.py": LOAD.format("open(name)"),
    "app/json/__init__.py": LOAD.format("loads(name.read())"),
    "queue.py": "def get(block):\n    return block\n",
    "tests/utils.py": LOAD.format("FIXTURES[name]"),
    "tests/io/files.py": LOAD.format("open(name)"),
    "services/mail/web/rates.py": "def settle(a, b):\n    return a * b\n\ndef post(): ...\n",
    "services/shop/web/rates.py": "def settle(a, b):\n    return a / b\n\ndef sell(): ...\n",
    "app/streams.py": """
        class Reader:
            def close(self):
                self.source.close()

        class Writer:
            def close(self):
                self.sink.flush()
        """,
}


@pytest.fixture(scope="module")
def credited(make_repo, ask):
    repo = make_repo(FILES)

    def localize(*frames, **options):
        lines = [
            f'  File "{path}", line {line}, in {name}' + f"\n    {code}" * bool(code)
            for path, line, name, code in frames
        ]
        issue = "\n".join(["It stops", "Traceback (most recent call last):", *lines, "KeyError: 1"])
        return {
            f"{result.path}::{result.name}": reason.text
            for result in ask(repo, issue, top=50, **options).results
            for reason in result.reasons
            if reason.kind == "traceback"
        }

    return localize


@pytest.mark.parametrize(
    "frame",
    [
        ("/srv/tests/utils.py", 2, "load", "return FIXTURES[name]"),
        ("/srv/tests/utils.py", 2, "load", ""),
        ("/srv/tests/io/files.py", 2, "load", "return open(name)"),
        ("/home/me/blog/tests/json/__init__.py", 2, "load", ""),
        ("/home/me/blog/utils.py", 2, "load", "return CACHE.fetch(name)"),
        ("utils.py", 1, "<module>", ""),
        ("/usr/lib/python3.11/json/__init__.py", 2, "load", "return loads(name.read())"),
        (r"C:\Python311\Lib\json\__init__.py", 2, "load", ""),
        (r"C:\conda\envs\shop\lib\json\__init__.py", 2, "load", ""),
        ("json/__init__.py", 2, "load", ""),
        ("/usr/lib/python3.11/queue.py", 2, "get", ""),
        ("/env/site-packages/io/files.py", 2, "load", ""),
    ],
)
def test_a_frame_of_a_test_or_a_library_is_not_its_namesakes(credited, frame):
    assert credited(frame) == {}


def test_a_frame_above_a_tests_is_not_called_the_innermost_of_this_repository(credited):
    frames = ("/srv/app/jobs.py", 2, "nightly", ""), ("/srv/tests/utils.py", 2, "load", "")

    assert credited(*frames) == {"app/jobs.py::nightly": "1 frame above the innermost, line 2"}
    assert "tests/utils.py::load" in credited(*frames, include_tests=True)


@pytest.mark.parametrize(
    ("name", "code", "expected"),
    [
        ("settle", "return a / b", ["services/shop/web/rates.py::settle"]),
        ("settle", "return a*b", ["services/mail/web/rates.py::settle"]),
        ("sell", "", ["services/shop/web/rates.py::sell"]),
        ("settle", "", []),
        ("settle", "return a - b", []),
        ("<module>", "", []),
    ],
)
def test_among_files_the_name_and_the_quoted_line_decide(credited, name, code, expected):
    assert list(credited(("/web/rates.py", 2, name, code))) == expected


def test_a_test_file_is_one_of_those_files(credited):
    assert credited(("/srv/utils.py", 2, "load", "")) == {}
    assert list(credited(("/srv/utils.py", 2, "load", "return REGISTRY[name]"))) == [
        "app/utils.py::load"
    ]


def test_in_one_file_the_quoted_line_counts_over_the_line_number(credited):
    found = credited(("/srv/app/streams.py", 3, "close", "self.sink.flush()"))
    assert list(found) == ["app/streams.py::Writer.close"]


def test_a_named_test_file_is_not_its_namesake(make_repo, ask):
    results = ask(make_repo(FILES), "Odd\nSee tests/io/files.py:2", top=50).results
    reasons = [reason.text for result in results for reason in result.reasons]
    assert not [text for text in reasons if "is named" in text]

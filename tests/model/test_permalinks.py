"""A permalink's line is read at the link's revision."""

import pytest

ADD = "def add(a, b):\n    return a + b\n"
DIVIDE = "def divide(a, b):\n    check(b)\n    return a / b\n"


@pytest.fixture(scope="module")
def repo(make_repo):
    repo = make_repo()
    repo.linked = repo.commit({"calc/sums.py": DIVIDE + ADD})
    repo.git("tag", "v1.0")
    repo.commit({"calc/sums.py": None, "src/calc/sums.py": "import math\n" + ADD + DIVIDE})
    return repo


@pytest.fixture
def pointed(repo, ask):
    def localize(revision):
        issue = f"Wrong\nSee https://github.com/acme/calc/blob/{revision}/calc/sums.py#L3"
        return [
            (result.name, reason.text, result.focus_lines)
            for result in ask(repo, issue).results
            for reason in result.reasons
            if reason.kind == "mention" and "file" not in reason.text
        ]

    return localize


def test_the_line_of_a_commit_or_a_tag_is_followed_to_today(repo, pointed):
    for revision in (repo.linked, repo.linked[:7], "v1.0"):
        reason = f"a link points into it, as it was at {revision[:12]}"
        assert pointed(revision) == [("divide", reason, (6,))]


@pytest.mark.parametrize("revision", ["0123456789abcdef", "v0.9"])
def test_the_line_of_a_revision_that_the_clone_lacks_is_not_used(pointed, revision):
    assert pointed(revision) == []

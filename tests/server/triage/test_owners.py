"""`CODEOWNERS` is read as GitHub documents it."""

import pytest

from grepo.triage.owners import Owners
from grepo_indexer.git.repository import Repository


@pytest.mark.parametrize(
    ("pattern", "owned", "not_owned"),
    [
        ("*", ["a", "x/y/a"], []),
        ("*.rs", ["a.rs", "x/a.rs"], ["a.RS", "a.rst"]),
        ("/lib/io/", ["lib/io/a", "lib/io/x/a"], ["x/lib/io/a", "lib/io", "lib/ion/a"]),
        ("lib/*", ["lib/a"], ["lib/x/a", "x/lib/a"]),
        ("/*", ["a"], ["x/a"]),
        ("lib/", ["lib/a", "x/lib/y/a"], ["lib", "glib/a"]),
        ("lib", ["lib", "x/lib/a"], ["libs/a"]),
        ("**/io", ["io/a", "x/y/io/z/a"], ["bio/a"]),
        ("lib/**", ["lib/a", "lib/x/a"], ["lib"]),
        ("lib/**/a?.c", ["lib/a1.c", "lib/x/y/a2.c"], ["lib/a.c", "x/lib/a1.c"]),
        (r"my\ lib/\[id\].ts", ["my lib/[id].ts"], ["my lib/i.ts"]),
    ],
)
def test_patterns(pattern, owned, not_owned):
    owners = Owners.parse("CODEOWNERS", f"{pattern} @ann")
    assert [path for path in owned + not_owned if owners.of(path) == ("@ann",)] == owned


def test_the_last_rule_decides_even_without_owners():
    text = "# All\r\n*\t@a/team b@c.test # @not\r\n/lib/ @d\r\n/lib/free\r\n"
    owners = Owners.parse("CODEOWNERS", text)
    found = [owners.of(path) for path in ("a", "lib/a", "lib/free/a")]
    assert (found, owners.notes) == ([("@a/team", "b@c.test"), ("@d",), ()], [])


def test_invalid_lines_are_skipped():
    owners = Owners.parse("CODEOWNERS", "* @ann\n!a @b\n[ab] @c\na nobody\n")
    assert owners.of("a") == ("@ann",)
    assert owners.notes == ["skipped line 2 and 2 more of CODEOWNERS, as GitHub would"]


def test_the_first_place_counts_in_the_code_that_is_searched(make_repo):
    repo = make_repo({"docs/CODEOWNERS": "* @docs", "CODEOWNERS": "\ufeff* @root"})
    repo.write({".github/CODEOWNERS": "* @github"})
    repository = Repository.find(repo.path)

    assert Owners.read(repository, None).of("a") == ("@github",)
    assert Owners.read(repository, repository.head()).of("a") == ("@root",)


@pytest.mark.parametrize(("link", "target"), [("CODEOWNERS", "CODEOWNERS"), (".github", ".")])
def test_a_link_is_not_followed(make_repo, tmp_path, link, target):
    repo = make_repo({"docs/CODEOWNERS": "* @docs"})
    (tmp_path / "CODEOWNERS").write_text("* @outside")
    (repo.path / link).symlink_to(tmp_path / target)

    assert Owners.read(Repository.find(repo.path), None).of("a") == ("@docs",)

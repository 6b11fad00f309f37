"""`grepo index` and `grepo status`."""

import json

import pytest

from grepo_model.ranking.network import BUNDLED_MODEL


def rows(grepo, repo):
    lines = grepo.text("status", cwd=repo.path).splitlines()
    return {line[:13].strip(): line[15:] for line in lines}


def test_a_second_run_parses_only_what_changed(grepo, shop):
    first = grepo.text("index", cwd=shop.path)
    shop.write({"shop/tax.py": "def tax():\n    return 0\n"})
    second = grepo.text("index", cwd=shop.path)

    assert [first, second] == [
        "Indexed 5 source files with 2 classes and 8 functions. Parsed 5 new or changed files.\n"
        "Source files: python 5.\nText files: markdown 1.\n"
        "Read 1 commit of history.\n",
        "Indexed 6 source files with 2 classes and 9 functions. Parsed 1 new or changed file.\n"
        "Source files: python 6.\nText files: markdown 1.\n",
    ]


def test_history_is_read_as_far_as_asked(grepo, old_shop):
    seen = []
    for depth in ("0", "10", "all"):
        grepo.text("index", "--history", depth, cwd=old_shop.path)
        seen.append(rows(grepo, old_shop)["History"])

    assert seen == ["0 of 151 commits", "10 of 151 commits", "151 of 151 commits"]


@pytest.mark.parametrize("depth", ["-1", "some", "", "1.5"])
def test_a_depth_is_a_number_or_all(grepo, shop, depth):
    assert "neither a number of commits nor `all`" in grepo.refusal(
        "index", "--history", depth, cwd=shop.path
    )


def test_localize_waits_for_history_and_says_so(grepo, old_shop, crash):
    done = grepo("localize", crash, "--json", cwd=old_shop.path)

    assert done.stderr == "Reading history: 151 commits\n"
    assert json.loads(done.stdout)["notes"] == []
    assert rows(grepo, old_shop)["History"] == "151 of 151 commits"


def test_precise_queries_use_what_precise_indexing_stored(grepo, shop, crash):
    before = grepo.json("localize", crash, "--precise", cwd=shop.path)["notes"]
    summary = grepo.text("index", "--precise", cwd=shop.path)
    after = grepo.json("localize", crash, "--precise", cwd=shop.path)["notes"]

    assert before == ["Jedi has resolved 0 of 4 files: `grepo index --precise` does the rest"]
    assert summary.endswith("Resolved the calls of 5 files with Jedi.\n")
    assert (after, rows(grepo, shop)["Jedi"]) == ([], "5 Python files resolved")


def test_status_as_json(grepo, shop):
    grepo.text("index", cwd=shop.path)

    found = grepo.json("status", cwd=shop.path)

    assert found.pop("index_bytes") > 0
    assert found == {
        "repository": str(shop.path),
        "commit": shop.git("rev-parse", "HEAD").strip(),
        "state": "current",
        "index": str(shop.path / ".git/grepo/index.sqlite"),
        "model": str(BUNDLED_MODEL),
        "adapted_at": None,
        "files": 5,
        "classes": 2,
        "functions": 8,
        "languages": {"python": 5},
        "text_files": {"markdown": 1},
        "pending_files": 0,
        "commits": 1,
        "indexed_commits": 1,
        "precise_files": 0,
        "syntax_errors": [],
        "skipped": {},
        "traces": None,
    }


def test_each_language_and_kind_of_text_is_counted(grepo, make_repo):
    code = dict.fromkeys(["a.ts", "b.ts", "c.go"], "") | {"d.h": "namespace d { class D {}; }\n"}
    suffixes = ("css", "scss", "html", "lua", "md", "php", "sh", "sql", "toml", "yml")
    texts = [f"a.{it}" for it in suffixes]
    repo = make_repo(code | dict.fromkeys([*texts, ".env", "logo.png", "tests/a.sql"], "x\n"))
    source = "typescript 2, cpp 1, go 1"
    text = "css 2, html 1, lua 1, markdown 1, php 1, shell 1, sql 1, toml 1, others 1"

    summary = grepo.text("index", cwd=repo.path)
    found = rows(grepo, repo)

    assert f"\nSource files: {source}.\nText files: {text}.\n" in summary
    assert (found["Source files"], found["Text files"]) == (source, text)


def test_status_does_not_build_the_index(grepo, shop):
    assert rows(grepo, shop)["State"] == "not built yet: the first `grepo localize` builds it"
    assert grepo.json("status", cwd=shop.path)["pending_files"] == 5


def test_a_query_leaves_the_index_current(grepo, shop, crash):
    grepo.text("localize", crash, cwd=shop.path)

    assert rows(grepo, shop)["State"] == "up to date"


def test_a_new_file_makes_the_index_stale(grepo, shop):
    grepo.text("index", cwd=shop.path)
    shop.write({"shop/tax.py": "RATE = 0.2\n"})

    found = rows(grepo, shop)

    assert found["State"] == "1 file new or changed, which the next query will parse"


def test_files_that_were_not_read_in_full_are_listed(grepo, shop):
    shop.write({"shop/draft.py": "def draft(:\n", "shop/table.py": b"#" * (5 << 20)})

    summary = grepo.text("index", cwd=shop.path)
    found = rows(grepo, shop)

    assert summary.endswith("2 files could not be read in full: see `grepo status`.\n")
    assert found["Syntax errors"] == "shop/draft.py"
    assert found["Skipped"] == "shop/table.py (larger than 4 MiB)"

"""`grepo.Localizer`."""

from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from types import ModuleType

import pytest

import grepo


def test_the_public_names():
    names = (name for name, value in vars(grepo).items() if not isinstance(value, ModuleType))
    assert sorted(name for name in names if name[0] != "_") == [
        "FailureGroup",
        "FileResult",
        "GrepoError",
        "Hunk",
        "InputError",
        "Localization",
        "Localizer",
        "Reason",
        "RelatedTest",
        "Result",
        "ShortlistedFile",
        "SourceLine",
        "SuspectCommit",
    ]
    assert [name for name in dir(grepo.Localizer) if name[0] != "_"] == ["close", "localize"]
    assert grepo.__version__ == version("grepo-localizer")


def test_the_repository_is_the_one_around_the_current_folder(shop, crash, monkeypatch, tmp_path):
    monkeypatch.chdir(shop.path / "shop/mail")
    with grepo.Localizer() as localizer:
        monkeypatch.chdir(tmp_path)
        (result,) = localizer.localize(crash, 1).results

    assert isinstance(result, grepo.Result)
    assert (result.path, result.name, result.focus_lines[0]) == ("shop/prices.py", "unit_price", 3)


def test_one_string_stands_for_a_list_of_one(shop, crash):
    options = {"under": "shop", "exclude": "cart.py", "queries": "zero", "entities": "Cart"}
    with grepo.Localizer(shop.path) as localizer:
        single = localizer.localize(crash, **options)
        listed = localizer.localize(crash, **{name: [value] for name, value in options.items()})
        by_path = localizer.localize(crash, **options | {"under": shop.path / "shop"})

    assert single == listed == by_path
    assert single.results[0].name == "unit_price"


def test_edits_show_at_once_and_at_reads_the_past(shop, crash):
    with grepo.Localizer(shop.path) as localizer:
        before = localizer.localize(crash)
        shop.write({"shop/prices.py": None})

        assert "shop/prices.py" not in [result.path for result in localizer.localize(crash).results]
        assert localizer.localize(crash, 10, "HEAD").results == before.results


def test_progress_is_reported_while_there_is_work(shop, crash):
    first, second = [], []
    with grepo.Localizer(shop.path) as localizer:
        localizer.localize(crash, progress=lambda *step: first.append(step))
        localizer.localize(crash, progress=lambda *step: second.append(step))

    assert first[:5] == [("Parsing", done, 4) for done in range(5)]
    assert first[5:7] == [("Parsing tests", 0, 1), ("Parsing tests", 1, 1)]
    assert first[-1] == ("Reading history", 1, 1)
    assert second == []


def test_threads_may_share_one(shop, crash):
    def ask(localizer, number):
        return localizer.localize(
            crash, at="HEAD" if number % 2 else None, include_tests=number % 3 == 0
        )

    with grepo.Localizer(shop.path) as shared, ThreadPoolExecutor(6) as threads:
        together = list(threads.map(ask, [shared] * 12, range(12)))
    with grepo.Localizer(shop.path) as alone:
        assert together == [ask(alone, number) for number in range(12)]


def test_close_lets_go_of_the_database_until_the_next_call(shop, crash):
    log = shop.path / ".git/grepo/index.sqlite-wal"  # SQLite deletes it with the last connection.
    with grepo.Localizer(shop.path) as localizer:
        before = localizer.localize(crash)
        assert log.exists()
    assert not log.exists()

    shop.write({"shop/tax.py": "RATE = 0.2\n"})
    with localizer:
        assert localizer.localize(crash).results[0].name == before.results[0].name


def test_bad_input_raises_input_error(shop, tmp_path):
    with pytest.raises(grepo.InputError, match="does not exist"):
        grepo.Localizer(tmp_path / "gone")
    with grepo.Localizer(shop.path) as localizer:
        with pytest.raises(grepo.InputError, match="the issue is empty"):
            localizer.localize("")
        with pytest.raises(grepo.InputError, match="unknown revision"):
            localizer.localize("bug", at="v9")

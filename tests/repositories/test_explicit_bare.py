"""Bare repositories under `safe.bareRepository=explicit`."""

import subprocess

import pytest

from grepo import GrepoError, InputError, Localizer


@pytest.fixture(autouse=True)
def explicit(shop, tmp_path, monkeypatch):
    shop.git("clone", "-q", "--bare", ".", tmp_path / "shop.git")
    (tmp_path / "config").write_text("[safe]\nbareRepository = explicit\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    if not subprocess.run(
        ["git", "log"], cwd=tmp_path / "shop.git", capture_output=True
    ).returncode:
        pytest.skip("this git does not know the setting")


def names(path):
    with Localizer(path) as localizer:
        return {result.name for result in localizer.localize("The price is wrong").results}


def test_one_that_is_named_is_read_with_its_history(user_of, tmp_path, main, monkeypatch):
    assert user_of(tmp_path / "shop.git").pasts() == main
    monkeypatch.chdir(tmp_path / "shop.git")
    assert "price" in names(".")


def test_one_in_a_working_tree_must_be_named_and_untracked(shop, monkeypatch):
    shop.git("clone", "-q", "--bare", ".", "inner.git")
    assert "price" in names(shop.path / "inner.git")
    monkeypatch.chdir(shop.path / "inner.git/refs")
    with pytest.raises(InputError, match="inside a working tree"):
        names(".")
    monkeypatch.chdir(shop.path)
    shop.commit()
    with pytest.raises(InputError, match="inside a working tree"):
        names(shop.path / "inner.git")


def test_its_owner_is_still_checked(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    with pytest.raises(GrepoError, match="dubious ownership"):
        names(tmp_path / "shop.git")

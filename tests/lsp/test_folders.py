"""Which repository a command is about, and what the client calls its files."""

import shutil
from contextlib import contextmanager

PRICES = "shop/prices.py"


def change(editor, added=(), removed=()):
    event = {
        key: [{"uri": folder.as_uri(), "name": folder.name} for folder in folders]
        for key, folders in (("added", added), ("removed", removed))
    }
    editor.notify("workspace/didChangeWorkspaceFolders", {"event": event})


@contextmanager
def only(editor, *folders):
    """For a while, the shared server has these folders in place of its own."""
    change(editor, folders, [editor.root])
    try:
        yield
    finally:
        change(editor, [editor.root], folders)


def test_the_folder_is_the_one_named_or_last_used_or_first_with_code(
    editor, make_shop, make_repo, prices
):
    site, first, second = make_repo({"notes.md": ""}).path, make_shop().path, make_shop().path
    in_first, in_second = (first / PRICES).as_uri(), (second / PRICES).as_uri()

    def chosen(**options):
        return editor.localize(top=1, **options)["root"]

    with only(editor, site, first, second):
        assert chosen() == first.as_uri()
        editor.open((site / "notes.md").as_uri(), "")
        assert chosen() == first.as_uri()
        editor.open(in_first, prices)
        editor.open(in_second, prices)
        assert chosen() == second.as_uri()
        assert (editor.lens_rows(in_first), editor.lens_rows(in_second)) == ([], [0])
        editor.edit(in_first, prices)
        editor.open("untitled:Untitled-1", "")
        assert chosen() == first.as_uri()
        for repo in (str(second), second.as_uri(), in_second, str(second / "not/yet.py")):
            assert chosen(repo=repo) == second.as_uri()


def test_removing_a_folder_ends_its_marks_and_its_search(editor):
    editor.localize(top=1)

    with editor.held_search() as search:
        change(editor, removed=[editor.root])
        editor.until(lambda: editor.hint_rows(PRICES) == [])

    assert editor.reply(search)["error"]["code"] == -32800
    assert editor.lenses(PRICES) == []
    assert editor.refusal("prepare") == (
        -32602,
        "the workspace has no folder: open the repository's folder",
    )
    change(editor, added=[editor.root])


def test_a_subfolder_stands_for_its_repository(editor):
    with only(editor, editor.root / "tests"):
        reply = editor.localize(top=1)

        assert (reply["root"], editor.hint_rows(PRICES)) == (editor.root.as_uri(), [0])
        assert editor.command("restoreSuspects", reply) == reply


def test_uris_go_through_the_link_that_the_client_opened(editor, tmp_path, prices):
    link = tmp_path / "link"
    link.symlink_to(editor.root)
    linked = (link / PRICES).as_uri()

    with only(editor, link):
        assert editor.localize(top=1)["root"] == link.as_uri()
        assert (editor.hint_rows(linked), editor.hint_rows(PRICES)) == ([0], [])

        editor.open(linked, prices.replace("format_currency", "show_euros"))
        assert editor.localize("show_euros fails", top=1)["results"][0]["name"] == "show_euros"
        assert editor.lens_rows(linked) == [5]


def test_a_link_to_a_subfolder(editor, tmp_path):
    link = tmp_path / "link"
    link.symlink_to(editor.root / "shop")

    with only(editor, link):
        assert editor.localize(top=1)["root"] == editor.root.as_uri()
        located = editor.command("locateSuspect", editor.suspect())

    assert located["uri"] == (link / "prices.py").as_uri()


def test_a_folder_outside_git_may_hold_repositories(editor, tmp_path, make_shop, prices):
    inner = make_shop(path=tmp_path / "inner").path
    (tmp_path / "scripts").mkdir()
    (tmp_path / "scripts/report.py").write_text("def report():\n    pass\n")

    def chosen(file):
        editor.open(file.as_uri(), file.read_text())
        return editor.command("indexStatus")["repository"]

    with only(editor, tmp_path):
        assert chosen(inner / PRICES) == str(inner)
        assert chosen(tmp_path / "scripts/report.py") == str(tmp_path)


def test_repo_is_the_fallback_and_an_error_state_can_be_left(start, make_repo):
    repo = make_repo({"README.md": ""})
    editor = start(repo.path, "--repo", str(repo.path))
    editor.initialize(folders=[], options={"statusNotifications": True})

    def last(state):
        return [one for one in editor.sent("grepo/status")[-1:] if one["state"] == state]

    assert editor.command("prepare") is None
    assert editor.until(lambda: last("error")) == [
        {
            "root": repo.path.as_uri(),
            "state": "error",
            "message": f"no source files in {repo.path}: choose a repository with code",
        }
    ]
    repo.write({"a.py": "def a():\n    pass\n"})
    editor.localize("a fails")
    editor.until(lambda: last("ready"))


def test_a_repository_that_is_made_later_decides_what_is_ignored(editor, make_repo):
    repo = make_repo()
    shutil.rmtree(repo.path / ".git")
    repo.write({"price.py": "def price(): ...", "local/secret.py": "def secret_price(): ..."})

    def found(**options):
        return {one["path"] for one in editor.localize("price", **options)["results"]}

    with only(editor, repo.path):
        assert found() == {"price.py", "local/secret.py"}
        repo.git("init", "-q")
        repo.write({".git/info/exclude": "local"})
        assert found() == found(repo=(repo.path / "local").as_uri()) == {"price.py"}


def test_the_home_folder_is_not_crawled(start, tmp_path):
    editor = start(tmp_path, env={"HOME": str(tmp_path)}).initialize()

    assert editor.refusal("localizeIssue", {"issue": "x"}) == (
        -32602,
        f"{tmp_path} is not a project: open the repository's folder",
    )

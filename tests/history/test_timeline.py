import pytest

from grepo_indexer.history import History
from grepo_indexer.history.diffs.changes import How
from grepo_indexer.history.timeline import BULK


def module(**results):
    return "\n\n".join(
        f"def {name}(rows):\n    first = rows[{at}]\n    last = rows[-{at}]\n    return {result}\n"
        for name, result in results.items()
        for at in [sum(name.encode())]
    )


def subjects(timeline, node):
    return [version.start.subject for version in timeline.versions(node)]


def test_an_edit_makes_a_version_of_that_function_alone(make_repo, timeline_of):
    repo = make_repo()
    source = "LIMIT = 1\n\nclass A:\n    def f(self):\n        return 1\n\n    def g(self): ...\n"
    first = repo.commit({"a.py": source}, "Add")
    second = repo.commit({"a.py": source.replace("return 1", "return 2")}, "Edit f")
    repo.commit({"a.py": source.replace("return 1", "return 2  \n\n")}, "Add blank lines")
    timeline, nodes = timeline_of(repo)
    lifespans = [(v.start.id, v.end, v.how) for v in timeline.versions(nodes["a.py::A.f"])]
    assert lifespans == [(second, None, How.EDITED), (first, second, How.ADDED)]
    for symbol in ("a.py", "a.py::A", "a.py::A.g"):
        assert subjects(timeline, nodes[symbol]) == ["Add"]


def test_a_merge_is_one_step_and_keeps_the_messages_that_it_brought_in(make_repo, timeline_of):
    repo = make_repo({"a.py": module(f=0)})
    repo.git("checkout", "-q", "-b", "side")
    merged = [repo.commit({"a.py": module(f=n)}, f"Try {n}") for n in (1, 2)]
    repo.git("checkout", "-q", "main")
    repo.commit({"b.py": module(g=0)}, "Meanwhile")
    repo.git("merge", "-q", "--no-ff", "-m", "Merge pull request #7\n\nRound prices", "side")
    timeline, nodes = timeline_of(repo)
    assert len(timeline.window) == 3
    assert subjects(timeline, nodes["a.py::f"]) == ["Round prices", "Change"]
    assert dict(timeline.commit(0).merged) == dict(zip(merged, ["Try 1", "Try 2"], strict=True))


def test_a_function_that_takes_over_a_name_does_not_take_over_its_past(make_repo, timeline_of):
    repo = make_repo()
    repo.commit({"a.py": module(f=0, g=0)}, "Add")
    repo.commit({"a.py": module(g=0), "b.py": module(f=0)}, "Move")
    repo.commit({"a.py": module(g=0) + "def f(): ...\n"}, "Add another")
    timeline, nodes = timeline_of(repo)
    assert subjects(timeline, nodes["a.py::f"]) == ["Add another"]
    assert subjects(timeline, nodes["b.py::f"]) == ["Move", "Add"]
    assert timeline.versions(nodes["b.py::f"])[0].origin == ("a.py", "f")


def test_a_function_moved_in_the_working_tree_keeps_its_past(make_repo, timeline_of):
    repo = make_repo()
    repo.commit({"a.py": module(f=0, g=0)}, "Add")
    repo.write({"a.py": module(g=1), "b.py": module(f=0)})
    timeline, nodes = timeline_of(repo)
    assert subjects(timeline, nodes["b.py::f"]) == ["Add"]
    assert timeline.uncommitted["a.py", "g"].how is How.EDITED
    assert timeline.uncommitted["b.py", "f"].how is How.MOVED


def test_bulk_commits_do_not_count_as_co_change(make_repo, timeline_of):
    results = dict.fromkeys(["f", "g", "h", *(f"other{n}" for n in range(BULK))], 0)
    repo = make_repo({"a.py": module(**results)})
    for step, names in enumerate([("f", "g"), ("f", "g", "h"), list(results)], 1):
        results |= dict.fromkeys(names, step)
        repo.commit({"a.py": module(**results)})
    timeline, nodes = timeline_of(repo)
    assert timeline.co_changed(nodes["a.py::f"]) == [(nodes["a.py::g"], 2), (nodes["a.py::h"], 1)]
    assert timeline.co_changed(nodes["a.py::other0"]) == []


def test_a_timeline_reads_its_own_depth_however_much_is_indexed(make_repo, new_index):
    repo = make_repo()
    for number in range(5):
        repo.commit({"a.py": module(f=number)}, f"Step {number}")
    index = new_index(repo.path)
    history, snapshot = History(index), index.snapshot("HEAD~1")
    history.extend(index.repository.head())
    assert subjects(history.timeline(snapshot, 2), 1) == ["Step 3", "Step 2"]
    assert subjects(history.timeline(snapshot, 0), 1) == []


def test_commits_are_read_newest_first_and_once(make_repo, new_index):
    repo = make_repo()
    commits = [repo.commit({"a.py": module(f=number)}) for number in range(5)]
    history = History(new_index(repo.path))
    assert history.extend(commits[-1], 2) == 2
    assert (history.coverage(commits[-1]), history.coverage(commits[2])) == ((2, 5), (0, 3))
    newest = repo.commit({"a.py": module(f=9)})
    assert (history.depth(commits[-1]), history.depth(newest)) == (2, 0)
    assert [history.extend(newest), history.extend(newest), history.depth(newest)] == [4, 0, 6]


@pytest.mark.parametrize(
    "message", [b"caf\xe9 in Latin-1", b"", b"commit 0123\n\n%x00 '; DROP TABLE commits; --"]
)
def test_any_message_is_kept_as_text(message, make_repo, timeline_of, tmp_path):
    repo = make_repo()
    repo.write({"a.py": module(f=0)})
    (tmp_path / "message").write_bytes(message)
    repo.git("add", "-A")
    options = ["-q", "--allow-empty-message", "-F", str(tmp_path / "message")]
    repo.git("-c", "i18n.commitEncoding=ISO-8859-1", "commit", *options)
    assert timeline_of(repo)[0].commit(0).message == message.decode("latin-1")


def test_a_renamed_function_keeps_its_past_though_its_body_has_the_old_name(make_repo, timeline_of):
    body = "(path):\n    file = open(path)\n    loaded = json.load(file)\n    return loaded\n"
    repo = make_repo({"a.py": f"def load{body}"})
    repo.commit({"a.py": f"def read_config{body}"}, "Rename")
    timeline, nodes = timeline_of(repo)
    assert subjects(timeline, nodes["a.py::read_config"]) == ["Rename", "Change"]


@pytest.mark.parametrize(("count", "subject"), [(1, "Work 0"), (2, "Merge branch 'side'")])
def test_a_wrong_clock_does_not_add_to_what_a_merge_brought_in(
    count, subject, make_repo, new_index, monkeypatch
):
    repo = make_repo({"a.py": module(f=0)})
    repo.commit(message="Base")
    repo.git("checkout", "-q", "-b", "side")
    work = {repo.commit({"a.py": module(f=n + 1)}, f"Work {n}") for n in range(count)}
    repo.git("checkout", "-q", "main")
    with monkeypatch.context() as patch:
        for day in range(10, 20):
            patch.setenv("GIT_COMMITTER_DATE", f"2001-01-{day}T00:00:00Z")
            head = repo.commit()
    index = new_index(repo.path)
    History(index).extend(head)
    repo.git("merge", "-q", "--no-ff", "--no-edit", "side")
    merge = History(index).timeline(index.snapshot(), None).commit(0)
    assert (dict(merge.merged).keys(), merge.subject) == (work, subject)

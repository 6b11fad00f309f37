"""The tests that match an issue, the commands that run them, and what they reach."""

import shlex
import subprocess
import sys
from contextlib import closing

import pytest

from grepo_indexer.index import Index
from grepo_model.pipeline import Pipeline
from grepo_model.ranking.inputs import LAYOUT, cut
from grepo_model.request import Request

POST = {
    "post.py": """
        def quote(grams):
            return _band(grams)

        def _band(grams):
            return grams // 100

        def open_depot():
            return []

        def stamp():
            return 1
    """,
    "tests/test_post.py": """
        import pytest
        from post import open_depot, quote, stamp

        @pytest.fixture
        def depot():
            return open_depot()

        def test_heavy_parcels_cost_extra(depot):
            assert quote(900) > quote(1)

        class TestLetters:
            def test_one(self):
                '''Postcards need no envelope.'''
                assert stamp()

        @pytest.mark.parametrize("country", ["Iceland"])
        def test_two(country):
            assert stamp()

        class Shared:
            def test_franking(self):
                assert stamp()

        class Middle(Shared):
            def test_sealing(self):
                assert stamp()

        @pytest.fixture
        def test_franking_machine(): ...
    """,
    "tests/test_more.py": "from test_post import Middle\nclass TestMore(Middle): ...\n",
}
HEAVY = "Heavy parcels should cost extra"


@pytest.fixture(scope="module")
def post(make_repo):
    return make_repo(POST)


def localize(repo, issue, **options):
    with closing(Index(repo.path)) as index:
        return Pipeline(index, **options).localize(Request(issue))


@pytest.mark.parametrize(
    ("issue", "name"),
    [
        (HEAVY, "test_heavy_parcels_cost_extra"),
        ("A postcard is put into an envelope", "TestLetters.test_one"),
        ("Wrong for Iceland", "test_two"),
        ("Franking is broken", "Shared.test_franking"),
        ("Sealing is broken", "Middle.test_sealing"),
    ],
)
def test_a_test_is_found_and_its_command_runs_it(post, issue, name):
    [test] = localize(post, issue).tests
    assert (test.path, test.name) == ("tests/test_post.py", name)
    command = [sys.executable, "-B", "-m", *shlex.split(test.command), "-p", "no:cacheprovider"]
    assert "1 passed" in subprocess.check_output(command, cwd=post.path, text=True)


@pytest.mark.parametrize(
    ("files", "command"),
    [
        ({"tests/runtests.py": ""}, "python tests/runtests.py app.tests.Mail.test_heavy"),
        ({"manage.py": ""}, "python manage.py test tests.app.tests.Mail.test_heavy"),
        ({"manage.py": "", "conftest.py": ""}, "pytest tests/app/tests.py::Mail::test_heavy"),
    ],
)
def test_other_runners(make_repo, files, command):
    tests = "class Mail(TestCase):\n    def test_heavy(self): ...\n"
    repo = make_repo({"post.py": POST["post.py"], "tests/app/tests.py": tests} | files)
    assert [test.command for test in localize(repo, HEAVY).tests] == [command]


def test_a_path_stays_one_argument_and_no_option(make_repo):
    repo = make_repo({"post.py": POST["post.py"], "-a $(b)/test_c.py": "def test_heavy(): ..."})
    [test] = localize(repo, HEAVY).tests
    assert shlex.split(test.command) == ["pytest", "./-a $(b)/test_c.py::test_heavy"]


def test_no_part_of_a_dotted_name_is_an_option(make_repo):
    tests = {"tests/--pdb/tests.py": "class M(TestCase):\n    def test_heavy(self): ...\n"}
    repo = make_repo({"post.py": POST["post.py"], "tests/runtests.py": ""} | tests)
    [test] = localize(repo, HEAVY).tests
    assert test.command == "pytest tests/--pdb/tests.py::M::test_heavy"


def test_five_are_listed(make_repo):
    tests = "".join(f"def test_heavy_{number}(): ...\n" for number in range(8))
    repo = make_repo({"post.py": POST["post.py"], "test_post.py": tests})
    assert [test.start_line for test in localize(repo, HEAVY).tests] == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("clue", ["message", "partner"])
def test_history_tells_twins_apart(make_repo, clue):
    twin = "def test_{}():\n    assert parcel\n"
    files = {"post.py": POST["post.py"], "test_post.py": twin.format("a")}
    repo = make_repo({"post.py": POST["post.py"]})
    repo.commit(files)
    files["test_post.py"] += twin.format("b")
    files["post.py"] = POST["post.py"].replace("[]" if clue == "partner" else "100", "10")
    repo.commit(files, "Refuse a closed depot" if clue == "message" else "Change")

    issue = "A parcel gets into a closed depot"
    assert localize(repo, issue).tests[0].name == "test_b"
    assert localize(repo, issue, shallow=True).tests[0].name == "test_a"


def test_what_a_matched_test_reaches_has_it_as_a_reason(post):
    found = localize(post, HEAVY)
    reasons = {
        result.name: reason.text
        for result in found.results
        for reason in result.reasons
        if reason.kind == "test"
    }
    test = "test_heavy_parcels_cost_extra, a test like the issue"
    assert reasons == {
        "quote": f"used by {test}",
        "open_depot": f"used by {test}",
        "_band": f"2 calls from {test}",
    }
    assert found.results[-1].name == "stamp"  # Coverage is no filter.
    assert found.notes == ()


def test_matched_tests_join_the_subgraph(post):
    with closing(Index(post.path)) as index:
        evidence = Pipeline(index).rank(Request(HEAVY)).subgraph.evidence
        subgraph = cut(evidence, 200)  # For a model that reads every column.
    nodes, edges = subgraph.input.nodes, subgraph.input.edges
    [test] = nodes[:, LAYOUT["nodes"].index("test_match")].nonzero()[0]
    covers = edges[edges[:, 2] == LAYOUT["edge_types"].index("cover")]
    names = subgraph.evidence.corpus.snapshot.names

    assert set(covers[:, 0]) == {test}
    assert {names[node] for node in subgraph.functions[covers[:, 1]]} == {
        "quote",
        "_band",
        "open_depot",
    }


def test_a_saved_test_counts_at_once(make_repo):
    repo = make_repo(POST)
    with closing(Index(repo.path)) as index:
        pipeline, request = Pipeline(index), Request("Pigeons are slow")
        assert pipeline.localize(request).tests == ()
        repo.write({"tests/test_post.py": "def test_pigeon(): ..."})
        assert [test.name for test in pipeline.localize(request).tests] == ["test_pigeon"]


def test_a_test_gives_a_reason_and_changes_no_score(make_repo):
    code = "".join(f"def step_{letter}(value):\n    return value + 1\n" for letter in "abcdefgh")
    test = "from post import step_g\ndef test_heavy_parcels():\n    assert step_g(1)\n"
    repo = make_repo({"post.py": code, "test_post.py": test})
    with_tests, without = localize(repo, HEAVY).results, localize(repo, HEAVY, tests=False).results

    assert [(it.name, it.score) for it in with_tests] == [(it.name, it.score) for it in without]
    assert {it.name: it.reasons[0].text for it in with_tests if it.reasons} == {
        "step_g": "used by test_heavy_parcels, a test like the issue"
    }

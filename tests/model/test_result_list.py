"""What the list says beyond its order: chances, classes and modules, companions, and doubt."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from grepo_indexer.index import Index
from grepo_model.answer.explain import explain
from grepo_model.pipeline import Pipeline
from grepo_model.ranking.calibration import Calibration, share_odds
from grepo_model.ranking.network import load_network
from grepo_model.request import Request

CODEC = """
    def {}(frame, checksum_seed):
        header = frame.magic_prefix + frame.payload_length + checksum_seed
        return header.rotate_bits({})
    """
FILES = {
    "net/wire.py": CODEC.format("pack", 1) + CODEC.format("unpack", 1),
    "net/hosts.py": """
        import re

        TIMEOUT = 3
        HOSTNAME_PATTERN = re.compile(r"[a-z]+ hostname label underscore")


        class Resolver:
            retry_backoff = 0.5

            def resolve(self, hostname):
                return HOSTNAME_PATTERN.match(hostname)
        """,
    "net/defaults.py": "COOKIE_LIFETIME = 60\nCOOKIE_DOMAIN = None\n",
    "net/about.py": "def show_versions():\n    print('python', 'numpy', 'platform', 'version')\n",
    "examples/hostname_demo.py": """
        def demo():
            \"\"\"Resolve a hostname, and fail if the resolver gives nothing.\"\"\"
            return Resolver().resolve("hostname")
        """,
    **{
        f"net/part{file}.py": "".join(
            f"def step{file}x{n}(a):\n    if a:\n        return run(a, 'value')\n" for n in range(9)
        )
        for file in range(12)
    },
}
TABLE = "`HOSTNAME_PATTERN` in net/hosts.py refuses a hostname label with an underscore"


@pytest.fixture(scope="module")
def index(make_repo):
    repo = make_repo(FILES)
    for bits in (2, 3):
        repo.commit({"net/wire.py": CODEC.format("pack", bits) + CODEC.format("unpack", bits)})
    with closing(Index(repo.path)) as index:
        yield index


@pytest.fixture(scope="module")
def localize(index):
    pipeline = Pipeline(index)
    return lambda issue, **options: pipeline.localize(Request(issue, **options))


def test_a_calibration_is_a_logistic_curve_over_the_softmax():
    odds = share_odds(np.log([6.0, 3.0, 1.0]))

    assert Calibration()(odds) == pytest.approx([0.6, 0.3, 0.1], abs=0.001)
    assert Calibration(2, np.log(3))(np.array([0.0, -800, 800])) == pytest.approx([0.75, 0, 1])
    assert Calibration()(share_odds(np.array([5.0]))) < 1


def test_a_vague_issue_gets_low_scores_and_a_note(localize):
    vague, clear = localize("A value is sometimes wrong"), localize("`unpack` loses the checksum")

    assert vague.results[0].score < 0.15 < 0.5 < clear.results[0].score
    assert any("little to go on" in note for note in vague.notes)
    assert clear.notes == ()


def test_one_word_gets_the_note_however_well_it_matches(localize):
    found = localize("The platform")

    assert found.results[0].score > 0.25
    assert any("little to go on" in note for note in found.notes)


def test_a_file_is_at_least_as_likely_as_each_of_its_functions(localize):
    found = localize("`pack` and `unpack` lose the checksum")

    assert found.files[0].path == "net/wire.py"
    assert found.results[0].score < found.files[0].score <= 1


def test_a_module_is_a_result_when_the_issue_is_about_its_table(localize):
    module = next(result for result in localize(TABLE).results if result.kind == "module")

    assert (module.path, module.name, module.signature) == ("net/hosts.py", "", "")
    assert module.excerpt[0].text.startswith("HOSTNAME_PATTERN = ")


def test_only_the_module_that_assigns_a_named_variable_rises(index):
    ranking, network = Pipeline(index).rank(Request(TABLE)), load_network()
    others = [it for it in network.adjustments if it.name != "named variable"]
    without = network.order(ranking.subgraph, network.logits(ranking.subgraph.input), others)

    risen = [it for it, chance in ranking.containers.items() if chance > without.containers[it]]

    assert [ranking.snapshot.path(it) for it in risen] == ["net/hosts.py"]
    assert ranking.snapshot.names[risen[0]] == ""


def test_a_file_with_no_function_can_be_a_result(localize):
    found = localize("The default of `COOKIE_LIFETIME` in net/defaults.py should be longer")

    assert ("net/defaults.py", "module") in [(r.path, r.kind) for r in found.results]
    assert "net/defaults.py" in [file.path for file in found.files]


def test_likely_containers_take_their_turn_and_show_only_their_own_lines(index):
    request = Request("The retry backoff for a hostname is too short", top=2)
    ranking = Pipeline(index).rank(request)
    snapshot = ranking.snapshot
    resolver, first = snapshot.named["Resolver"][0], snapshot.symbol(int(ranking.nodes[0]))
    module = int(snapshot.parents[resolver])

    found = explain(index, request, replace(ranking, containers={resolver: 0.999, module: 0.01}))

    place, function = found.results
    assert (place.kind, place.signature, place.score) == ("class", "class Resolver", 0.999)
    assert [line.text for line in place.excerpt] == ["retry_backoff = 0.5"]
    assert (function.rank, f"{function.path}::{function.name}") == (2, first)


def test_no_place_is_outside_the_paths_that_were_asked_for(localize):
    assert {r.path for r in localize(TABLE, under=("net/wire.py",)).results} == {"net/wire.py"}


def test_a_suspect_names_what_resembles_it_and_has_changed_with_it(localize):
    first, *others = localize("`pack` loses the checksum").results

    assert (first.name, first.changes_with) == ("pack", ("net/wire.py::unpack",))
    assert not any(result.changes_with for result in others if result.path != "net/wire.py")


def test_examples_and_version_reports_lead_only_if_the_issue_is_about_them(localize):
    report = "\n\n### Versions\nOutput of `net.show_versions()`\npython: 3.11.2\nnumpy: 2.0.1"
    usual = localize(f"Resolving a hostname fails: the resolver gives nothing{report}").results
    scores = {result.name: result.score for result in usual}

    assert usual[0].name == "Resolver.resolve"
    assert max(scores.get("demo", 0), scores.get("show_versions", 0)) < usual[0].score / 3
    assert localize("examples/hostname_demo.py fails in `demo`").results[0].name == "demo"
    assert localize("`show_versions` omits the platform").results[0].name == "show_versions"

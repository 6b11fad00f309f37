"""The bundled model finds made-up faults of this repository's own source.

It needs no history and nothing fetched. It catches a ranking that is broken, and is too small to
show one that is slightly worse: `grepo-eval` measures that.
"""

from pathlib import Path
from statistics import fmean

import onnx
import pytest
from onnx import helper

from grepo import Localizer
from grepo_indexer.index import Index
from grepo_model.ranking.network import BUNDLED_MODEL

CHECKOUT = Path(__file__).parents[2]
PACKAGES = ("indexer", "model", "server", "training")
LEAST_IN_TOP_TEN, LEAST_MRR = 0.8, 0.65  # The bundled model has about 0.95 and 0.9.

# The function at fault, and a model-written report that does not name it. When one is renamed,
# rename it here. A few may be gone at a time, so that no refactoring has to stop for this.
MOST_GONE = 4
FAULTS = {
    "utc_date": "A task whose created_at is in milliseconds since 1970 gets a date in year 55000.",
    "check_repo_name": 'Importing a row fails with "write it as owner/name, such as pallets/flask",'
    " although zopefoundation/zope.interface is a valid name.",
    "numbered_lines": "Two JSON Lines files joined with cat cannot be read: the BOM at the start"
    " of the second part is taken as part of the line.",
    "FilePatch.apply": "Labels fail with 'hunk 2 of the patch does not apply' whenever the first"
    " hunk was found at an offset.",
    "split_tasks": "With --split chronological, the validation part overlaps the test part.",
    "closed_numbers": "A pull request that says 'Fixes #12' inside an HTML comment is collected"
    " as closing that issue.",
    "_seconds_asked": "collect ignores GitHub's retry-after header, and x-ratelimit-reset is"
    " compared with our own clock.",
    "Journal._load": "After collect was killed while it wrote, resuming says that the last line of"
    " the state file is damaged. It should truncate the unfinished line.",
    "_table_rows": "Reading a Parquet file with pyarrow crashes on a damaged batch, and should say"
    " that the table is damaged.",
    "_fetch_missing": "--clone does not fetch a base commit that only a pull request's head holds.",
    "run_on_cluster": "When one Dask worker is killed, every task of its chunk is reported lost.",
    "calibration_error": "A score of exactly 1.0 falls outside the last of the equal-width bins.",
    "estimate": "The bootstrap intervals change from run to run: the resampling is not seeded.",
    "_chance_of": "The permutation test in adapt gives p = 0 when no shuffle gains as much.",
    "export": "A run that stopped after epoch 2 of 6 is written as an ONNX model with no error.",
    "listwise_loss": "The softmax cross-entropy is NaN for a task with no edited function.",
    "lone_team": "--device cuda with more processes than GPUs crashes in torch.cuda.set_device.",
    "_settings": "A recipe file whose `base` names no shipped recipe raises KeyError, and TOML"
    " saved as UTF-16 is refused.",
    "real_path": "--repo ~/code/shop is not found: the tilde is not expanded, nor links followed.",
    "BlobReader.read": "After a blob that is larger than the limit, the next read from git"
    " cat-file returns the rest of the first one.",
    "read_record": "An adapted.json with a newer format is called damaged. It should say upgrade.",
    "_is_closed_pipe": "On Windows, piping the output to `head` prints an error: EINVAL, Invalid"
    " argument.",
    "replacing": "An interrupted write leaves its .partial draft behind, and a rewritten file"
    " loses its owner and mode.",
    "Repository.index_folder": "GREPO_INDEX_DIR is ignored, and linked worktrees each get an index"
    " of their own.",
}


@pytest.fixture(scope="module")
def source(make_repo):
    files = (file for package in PACKAGES for file in (CHECKOUT / package).rglob("*.py"))
    return make_repo({file.relative_to(CHECKOUT): file.read_bytes() for file in files}).path


@pytest.fixture(scope="module")
def faults(source):
    index = Index(source, jobs=1)
    names = {name for file in index.snapshot("HEAD").files for name in file.names}
    index.close()
    gone = FAULTS.keys() - names
    assert len(gone) <= MOST_GONE, f"rename or replace these in FAULTS: {sorted(gone)}"
    return {name: report for name, report in FAULTS.items() if name in names}


@pytest.fixture
def blind_model(tmp_path):
    """The bundled network, with every feature of its nodes and terms at 0."""
    model = onnx.load(BUNDLED_MODEL)
    for name in ("nodes", "terms"):
        for node in model.graph.node:
            node.input[:] = [f"blank_{name}" if given == name else given for given in node.input]
        model.graph.node.insert(0, helper.make_node("Sub", [name, name], [f"blank_{name}"]))
    onnx.save(model, tmp_path / "blind.onnx")
    return tmp_path / "blind.onnx"


def reciprocal_ranks(source, faults, model=None):
    """0 outside the top ten."""
    found = {}
    with Localizer(source, model=model) as localizer:
        for name, report in faults.items():
            names = [result.name for result in localizer.localize(report).results]
            found[name] = 1 / (names.index(name) + 1) if name in names else 0
    return found


def test_the_bundled_model_is_above_the_floors(source, faults):
    found = reciprocal_ranks(source, faults)

    assert fmean(map(bool, found.values())) >= LEAST_IN_TOP_TEN, found
    assert fmean(found.values()) >= LEAST_MRR, found


def test_a_model_with_blank_features_is_below_them(source, faults, blind_model):
    found = reciprocal_ranks(source, faults, blind_model)

    assert fmean(map(bool, found.values())) < LEAST_IN_TOP_TEN, found
    assert fmean(found.values()) < LEAST_MRR, found

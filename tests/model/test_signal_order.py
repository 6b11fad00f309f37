"""A signal reads only what it declares, and changes nothing that another wrote."""

import pytest

from grepo_model.request import Request
from grepo_model.retrieval.columns import Columns
from grepo_model.retrieval.past.query_history import QueryHistory
from grepo_model.signals.base import Context, Signal
from grepo_model.signals.evidence import weigh


class Ones(Signal):
    FEATURES = ("one",)
    PRIOR_WEIGHTS = {"one": 0.5}  # noqa: RUF012

    def weigh(self, earlier):
        columns = self.zeros()
        columns["one"][:] = 1
        return columns


def reader(read, reads=(), features=("copy",)):
    class Reader(Signal):
        FEATURES, READS = features, reads

        def weigh(self, earlier):
            columns = Columns(["copy"], len(self.snapshot))
            columns["copy"] = read(earlier)
            return columns

    return Reader


@pytest.fixture
def context(pipeline):
    corpus, query, eligible = pipeline.read(Request("total"))
    history = QueryHistory(pipeline.history.timeline(corpus.snapshot, 0))
    return Context.of(corpus, query, history, None, eligible)


def test_a_declared_column_and_the_prior_are_read(context):
    signals = [Ones, reader(lambda earlier: earlier["one"] + earlier.prior, ("one",))]
    assert set(weigh(context, signals).columns["copy"]) == {1.5}


@pytest.mark.parametrize(
    "read", [lambda it: it["one"], lambda it: it.formula("one"), lambda it: it.signal(Ones)]
)
def test_an_undeclared_read_is_an_error(context, read):
    with pytest.raises(LookupError, match="add that to its READS"):
        weigh(context, [Ones, reader(read)])


@pytest.mark.parametrize("read", ["one", Ones])
def test_what_is_not_written_yet_is_an_error(context, read):
    with pytest.raises(LookupError, match="not written yet"):
        weigh(context, [reader(lambda earlier: earlier.prior, (read,)), Ones])


@pytest.mark.parametrize("change", [lambda it: it["one"].fill(2), lambda it: it.prior.fill(2)])
def test_what_is_read_cannot_be_changed(context, change):
    with pytest.raises(ValueError, match="read-only"):
        weigh(context, [Ones, reader(change, ("one",))])


@pytest.mark.parametrize("second", [Ones, reader(lambda it: it.prior, features=("other",))])
def test_a_signal_writes_only_its_own_columns(context, second):
    with pytest.raises(LookupError, match="must write its own FEATURES"):
        weigh(context, [Ones, second])


def test_a_formula_is_worked_out_only_for_the_nodes_asked_for(context):
    asked = []
    evidence = weigh(context, [reader(lambda earlier: asked.append)])
    assert asked == []
    evidence.columns.at("copy", [2, 0])
    assert asked == [[2, 0]]

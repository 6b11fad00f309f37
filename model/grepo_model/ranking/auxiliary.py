"""Examples, benchmarks and scripts use an API as its issues do, and so match them too well."""

import re
from functools import partial

import numpy as np

from grepo_indexer.arrays import Floats, Ints
from grepo_model.issue.reader import Part
from grepo_model.signals.base import Evidence

_ABOUT_THEM = re.compile(r"\b(?:example|benchmark|tutorial|script|demo|notebook)", re.IGNORECASE)
_POINTERS = ("frame_file", "file_named", "line_named", "named_with_owner")
_CLEARLY = 0.7
_DEMOTION = -2.0


def demotion(evidence: Evidence, nodes: Ints) -> Floats:
    """For the logit of each node that is in such a file, unless the issue is about it."""
    queries, column = evidence.query.queries, partial(evidence.columns.at, nodes=nodes)
    if any(_ABOUT_THEM.search(queries.get(part, "")) for part in (Part.TITLE, Part.HINT)):
        return np.zeros(len(nodes))
    is_meant = np.max([column(name) for name in _POINTERS], axis=0) >= _CLEARLY
    is_meant |= column("named_in_title") * column("named_alone") >= _CLEARLY
    return np.asarray(_DEMOTION * column("is_auxiliary") * ~is_meant)

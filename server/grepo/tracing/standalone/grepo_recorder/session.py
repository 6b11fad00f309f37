"""Starts recording in this process, as the plan that `grepo trace` wrote says."""

import json
import os

from .calls import Calls
from .importing import Importer
from .journal import Journal

_folder = os.environ["GREPO_TRACE_RUN"]
with open(os.path.join(_folder, "plan.json"), encoding="ascii") as _file:
    _plan = json.load(_file)


def _by_real_path(paths: "list[str]") -> "dict[str, str]":
    return {os.path.join(_plan["root"], *path.split("/")): path for path in paths}


sources, tests = _by_real_path(_plan["sources"]), _by_real_path(_plan["tests"])
journal = Journal(_folder)
calls = Calls(set(tests))
importer = Importer(sources, _plan["bytecode"], calls)
calls.install()
importer.install()

import json
import os
import subprocess
import sys
from contextlib import closing

import pytest

from grepo_indexer.history.diffs.moves import Place
from grepo_indexer.index import Index
from grepo_indexer.runs.traces.opening import open_traces

SHOP = {
    ".gitignore": "__pycache__/\n.coverage*\n",
    "shop/__init__.py": "",
    "shop/prices.py": """
        def total(costs):
            return sum(rounded(cost) for cost in costs)


        def rounded(cost):
            # To the cent.
            return round(cost, 2)


        def tax(cost):
            return cost / 5
    """,
    "tests/test_prices.py": """
        from shop import prices


        def test_total():
            assert prices.total([1, 2]) == 3


        def test_tax():
            assert prices.tax(5) == 1
    """,
}


class Project:
    """A repository, the command that traces it, and what its traces say, in symbols."""

    def __init__(self, repo):
        self.repo, self.path = repo, repo.path

    def start(self, *arguments, module="grepo", env=None, cwd=None):
        unset = ("VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX")
        environment = {name: value for name, value in os.environ.items() if name not in unset}
        environment |= {"VIRTUAL_ENV": sys.prefix, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        environment["COVERAGE_CORE"] = "ctrace"
        return subprocess.Popen(
            [sys.executable, "-m", module, *map(str, arguments)],
            cwd=cwd or self.path,
            env=environment | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def run(self, *arguments, status=0, **options):
        process = self.start(*arguments, **options)
        output = process.communicate()
        assert process.returncode == status, "\n".join(output)
        return subprocess.CompletedProcess(arguments, status, *output)

    def status(self):
        return json.loads(self.run("status", "--json").stdout)["traces"]

    def ask(self, question, at=None):
        """The answer, or None without traces. What went wrong is in `notes`."""
        with closing(Index(self.path)) as index:
            traces = open_traces(index, index.lister.listing(at))
            answer = traces and question(traces)
            self.notes = index.take_notes()
        return answer

    def coverage(self, test, at=None):
        found = self.ask(lambda traces: traces.coverage(Place(*test.split("::"))), at)
        return found and {place.name: depth for place, depth in found.items()}

    def failing(self):
        return self.ask(lambda traces: [place.name for place in traces.failing()])


@pytest.fixture(scope="session")
def make_project(make_repo):
    """`make_project(files)` has those files on top of the shop's."""
    return lambda files=None: Project(make_repo(SHOP | (files or {})))


@pytest.fixture
def project(make_project):
    return make_project()

import random
from dataclasses import replace

import pytest

from grepo_training.recipe import read_recipe
from grepo_training.tasks.task import Task


def function(name, value):
    return f"def {name}(x):\n    return x + {value}\n"


@pytest.fixture(scope="session")
def tiny_recipe():
    return replace(
        read_recipe("paper-small"), width=8, layers=1, heads=2, epochs=6, learning_rate=0.03
    )


@pytest.fixture(scope="session")
def coupled_tasks(make_repo):
    """Makes `acme/NAME`, where an issue names one function and its fix edits another.

    Only history joins the two: they changed together twice. A decoy changed with the first once,
    and later. Every name is new, so that a model can learn only the pattern.
    """

    def make(repos, name, count):
        rng = random.Random(name)
        words = ["".join(rng.choices("bcdfghjklmnpqrtvw", k=8)) for _ in range(3 * count)]
        repo = make_repo(path=repos / f"acme__{name}")
        for n in range(count):
            for value, roles in enumerate([(0, 1), (0, 1), (0, 2)]):
                files = {f"m{n}_{role}.py": function(words[3 * n + role], value) for role in roles}
                commit = repo.commit(files)
        return [
            Task(
                f"{name}-{n}",
                f"acme/{name}",
                commit,
                f"`{words[3 * n]}` gives a wrong answer",
                f"--- a/m{n}_1.py\n+++ b/m{n}_1.py\n@@ -1,2 +1,2 @@\n"
                f" def {words[3 * n + 1]}(x):\n-    return x + 1\n+    return x + 7\n",
                created_at=f"{2000 + n}-01-01T00:00:00Z",
                title_only=n % 2 == 1,
                whole_fix=n > 0,
            )
            for n in range(count)
        ]

    return make

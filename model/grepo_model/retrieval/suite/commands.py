"""The shell command that runs one test, from the repository's root."""

from grepo_model.retrieval.suite.suite import Suite


def command_for(suite: Suite, test: int) -> str:
    node = suite.files.snapshot.counterpart(test, suite.whole)
    return suite.edges.of(node).command(node)

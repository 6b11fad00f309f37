"""`pytest --grepo`. Every pytest beside grepo loads this, so it imports nothing without the flag.

It lies here because the packages above it are empty, whereas `grepo` imports the API.
"""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest

_PACKAGES = ("grepo", "grepo_indexer", "grepo_model", "grepo_training")


def pytest_addoption(parser: pytest.Parser, pluginmanager: pytest.PytestPluginManager) -> None:
    parser.getgroup("grepo").addoption(
        "--grepo", action="store_true", help="Print the suspect functions under the failures."
    )
    # pytest marks all packages of a plugin's wheel for assertion rewriting, with no way to decline.
    getattr(pluginmanager.rewrite_hook, "_must_rewrite", set()).difference_update(_PACKAGES)


def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    options = early_config.known_args_namespace
    if not options.grepo or options.help or options.collectonly or _is_observed():
        return
    from grepo_indexer.runs.pytest_session import ObservedSession

    early_config.pluginmanager.register(ObservedSession(early_config))


def _is_observed() -> bool:
    """As are workers, a run for contrast, a test's own pytest, and that of `--run`."""
    session = sys.modules.get("grepo_observer.session")  # A test may have cleared the environment.
    return "GREPO_RUN" in os.environ or bool(session and session.observer)

"""Python imports this as it starts, so the observer is in place whatever the command is."""

import os
import sys


def _start() -> None:
    folder = os.path.dirname(__file__)
    try:
        run = os.environ.get("GREPO_RUN")  # No newer syntax: Python 3.5 must be able to read this.
        if not run:
            return
        if sys.version_info < (3, 9):  # noqa: UP036
            open(os.path.join(run, "old-python"), "w").close()
            return
        # We keep these to ourselves, since a script may have a module of such a name beside it.
        ours = {"ast", "signal", "textwrap", "token", "tokenize"}.difference(sys.modules)
        from grepo_observer.session import start  # type: ignore[import-not-found]

        for name in ours:
            sys.modules.pop(name, None)
        start(run)
    except OSError:
        pass  # A process may outlive its run, or be another user's.
    finally:
        sys.path[:] = [entry for entry in sys.path if entry != folder]


def _import_shadowed() -> None:
    """The environment may have a module of this name too."""
    ours = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if getattr(error, "name", __name__) != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, ours)


_start()
_import_shadowed()

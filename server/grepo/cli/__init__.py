"""The `grepo` command. Every way that it can end becomes an exit code and at most one line."""

import os
import sys
from textwrap import shorten
from typing import NoReturn

import click

from grepo.cli.commands import grepo
from grepo.cli.terminal import tell
from grepo_indexer.errors import GrepoError, InputError

_FAILED = 1
_BAD_INPUT = 2
_INTERRUPTED = 130
_LONGEST_USAGE_ERROR = 200  # One may quote an argument, and that may be a whole issue.


def main() -> NoReturn:
    # Importing numpy would start a thread per core, for matrices that are too small to need them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        sys.exit(grepo.main(prog_name="grepo", standalone_mode=False, windows_expand_args=False))
    except (click.Abort, KeyboardInterrupt):
        sys.exit(_INTERRUPTED)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(_BAD_INPUT)
    except click.UsageError as error:
        _fail(_explain_usage(error), _BAD_INPUT)
    except Exception as error:
        if os.environ.get("GREPO_DEBUG"):
            raise
        if isinstance(error, GrepoError):
            _fail(str(error), _BAD_INPUT if isinstance(error, InputError) else _FAILED)
        cause = " ".join(f"{type(error).__name__} ({error})".split())
        _fail(f"unexpected {cause}: set GREPO_DEBUG=1 to see where it arose", _FAILED)


def _explain_usage(error: click.UsageError) -> str:
    if isinstance(error, click.NoSuchOption):
        if error.option_name == "--repo":
            return "--repo belongs to a command: write it after the command's name"
        if any(typed.startswith(error.option_name) and " " in typed for typed in sys.argv[1:]):
            return "text that starts with a dash is read as an option: put `--` before it"
    cause = shorten(error.format_message(), _LONGEST_USAGE_ERROR, placeholder=" ...")
    command = error.ctx.command_path if error.ctx else "grepo COMMAND"
    return f"{cause} See `{command} --help`."


def _fail(message: str, code: int) -> NoReturn:
    tell(f"grepo: {message}")
    sys.exit(code)

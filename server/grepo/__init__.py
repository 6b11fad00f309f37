"""Paste a bug report, get the functions to change.

Example:
    with grepo.Localizer("path/to/repository") as localizer:
        for result in localizer.localize("Reader.read() fails on an empty file").results:
            print(result.path, result.name)

PYTEST_DONT_REWRITE
"""

from grepo.api import Localizer
from grepo_indexer.errors import GrepoError, InputError
from grepo_model.results import (
    FailureGroup,
    FileResult,
    Hunk,
    Localization,
    Reason,
    RelatedTest,
    Result,
    ShortlistedFile,
    SourceLine,
    SuspectCommit,
)

__version__ = "0.1.0"

__all__ = [
    "FailureGroup",
    "FileResult",
    "GrepoError",
    "Hunk",
    "InputError",
    "Localization",
    "Localizer",
    "Reason",
    "RelatedTest",
    "Result",
    "ShortlistedFile",
    "SourceLine",
    "SuspectCommit",
    "__version__",
]

"""Where a report may go, and writing it there."""

import os
from pathlib import Path

from grepo.triage.report.blocks import Report
from grepo.triage.report.html import html_lines
from grepo.triage.report.markdown import markdown_lines
from grepo_indexer.errors import GrepoError, InputError
from grepo_indexer.storage.files import replacing
from grepo_indexer.texts.secrets import REPORT_MARKER

_WRITERS = {
    **dict.fromkeys((".md", ".markdown"), markdown_lines),
    **dict.fromkeys((".html", ".htm"), html_lines),
}


def check_destination(path: Path) -> None:
    """Before the work. Only an earlier report is replaced, and so no input can be."""
    if path.suffix.lower() not in _WRITERS:
        raise InputError(f"cannot tell the format of {path}: end its name in .md or .html")
    if path.exists() and not (path.is_file() and _is_replaceable(path)):
        raise InputError(f"{path} exists, and is no report of `grepo triage`: choose another name")
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"cannot write {path} in {folder}: choose another folder")


def _is_replaceable(path: Path) -> bool:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return file.read(len(REPORT_MARKER)) in ("", REPORT_MARKER)


def write_report(report: Report, path: Path) -> None:
    try:
        with replacing(path.resolve()) as draft, draft.open("w", encoding="utf-8") as file:
            file.writelines(f"{line}\n" for line in _WRITERS[path.suffix.lower()](report))
    except OSError as error:
        raise GrepoError(f"cannot write {path} ({error.strerror}): choose another place") from error

"""A backlog from files, folders and standard input."""

import gzip
import os
import re
import sys
import zlib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from grepo.operations.wording import count
from grepo.triage.backlog.fields import FieldNames, key_of, listed, no_text_among, title_of
from grepo.triage.backlog.json_records import json_records
from grepo.triage.backlog.rows import Backlog, BadRow, Issue, Record, Row, Unreadable
from grepo.triage.backlog.table_records import Table
from grepo_indexer.errors import InputError
from grepo_indexer.texts.secrets import REPORT_MARKER
from grepo_model.issue.formats.decode import decode_text

STDIN = "-"
_JSON = (".json", ".jsonl", ".ndjson")
_TABLES = (".csv", ".tsv")
_GZIP = b"\x1f\x8b"
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_ATTACHMENTS = (b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"GIF8", b"RIFF")
_SAMPLE, _MOST_NULS = 4096, 8  # Text may have a stray one.
# '{"title": …', '[\n  {"title": …', "[]"; but not "[Bug] It crashes"
_JSON_START = re.compile(r'[\s\[]*+(?:\{\s*+"|\]\s*+\Z)')
# A line of JSON Lines, under whatever a script printed first
_JSON_LINE = re.compile(r'^\[?\{ ?"', re.MULTILINE)


def read_backlog(sources: Sequence[str], fields: FieldNames) -> Backlog:
    """One source that cannot be read is an error. Among several, it is a bad row."""
    names = ["standard input" if source == STDIN else source for source in sources]
    reader = _Reader(Backlog(listed(names)), fields)
    for source, name in zip(sources, names, strict=True):
        path = None if source == STDIN else Path(source)
        reader.backlog.paths += [path] if path else []
        if path and path.is_dir():
            reader.add_folder(path)
        elif path and len(sources) > 1:
            reader.add_or_report(path, name)
        else:
            try:
                reader.add(path, name)
            except InputError as error:
                raise InputError(f"{name}: {error}") from None
    return reader.finish()


class _Reader:
    def __init__(self, backlog: Backlog, fields: FieldNames) -> None:
        self.backlog, self._fields = backlog, fields
        self._names: dict[str, None] = {}  # Of every field that was seen.
        self._projects: set[str] = set()
        self._pull_requests = 0

    def add_folder(self, folder: Path) -> None:
        def report(error: OSError) -> None:
            self.backlog.rows.append(BadRow(None, error.filename, _unreadable(error)))

        files = []
        for parent, folders, names in os.walk(folder, onerror=report):
            folders[:] = [name for name in folders if not name.startswith(".")]
            files += [Path(parent, name) for name in names if not name.startswith(".")]
        files = [file for file in files if file.is_file() and not is_output(file)]
        if not files:
            raise InputError(f"{folder} holds no files: name a folder with a file for each report")
        for file in sorted(files, key=_natural_order):
            self.add_or_report(file, file.relative_to(folder).as_posix(), in_folder=True)

    def add_or_report(self, path: Path, name: str, in_folder: bool = False) -> None:
        try:
            self.add(path, name, is_one_of_many=True, in_folder=in_folder)
        except InputError as error:
            self.backlog.rows.append(BadRow(name, name, str(error)))

    def add(
        self, path: Path | None, name: str, is_one_of_many: bool = False, in_folder: bool = False
    ) -> None:
        text = _text_of(path)
        if text.startswith(REPORT_MARKER):
            if is_one_of_many:
                return
            raise InputError("this is a report of `grepo triage`: give the issues themselves")
        suffix = Path(path.name.lower().removesuffix(".gz")).suffix if path else ""
        records = self._records(text, suffix, in_folder)
        if records is None:
            self.backlog.rows.append(Issue(name, name, title_of(text), text))
            return
        rows = list(self._rows(records, name, f"{name}:" if is_one_of_many else None))
        self.backlog.rows += rows

    def _records(
        self, text: str, suffix: str, in_folder: bool
    ) -> Iterable[Record | Unreadable] | None:
        """None for a file that is one report."""
        if suffix in _JSON:
            return json_records(text)
        if suffix not in _TABLES and (in_folder or suffix == ".md"):
            return None
        if _JSON_START.match(text):
            return json_records(text)
        table = Table(text, self._fields)
        known = table.header.known if table.header else 0
        if suffix and suffix not in _TABLES:  # Excel saves Unicode text as `.txt`.
            return table.records() if known > 1 else None
        if not suffix and known < 2 and _JSON_LINE.search(text):
            return json_records(text)
        if not known:
            raise InputError(no_text_among(table.header.names if table.header else ()))
        return table.records()

    def _rows(
        self, records: Iterable[Record | Unreadable], name: str, prefix: str | None
    ) -> Iterator[Row]:
        """An issue without an id is called by its position."""
        line = 0
        for position, record in enumerate(records, 1):
            # `gh` prints a whole array on one line.
            place = (
                f"{name}, item {position}" if record.line == line else f"{name}, line {record.line}"
            )
            line = record.line
            if isinstance(record, Unreadable):
                yield BadRow(None, place, record.problem)
                continue
            fields = dict(record.fields)
            if isinstance(fields.get("pull_request"), dict):
                self._pull_requests += 1
                continue
            self._names |= dict.fromkeys(fields)
            self._projects |= {it for it in [fields.get("repo")] if it and isinstance(it, str)}
            yield self._fields.issue_of(
                record, place, f"{prefix}{position}" if prefix else position
            )

    def finish(self) -> Backlog:
        keys, notes = set(map(key_of, self._names)), self.backlog.notes
        for name in self._fields.given:
            if key_of(name) not in keys and self.backlog.rows:
                raise InputError(f"no field is called {name}: choose from {listed(self._names)}")
        if not keys.isdisjoint(self._fields.titles) and keys.isdisjoint(self._fields.bodies):
            notes.append(
                f"only titles are read, since no description is among the fields "
                f"({listed(self._names)}): export it, or name it with --body-field"
            )
        if self._pull_requests:
            notes.append(f"left out {count(self._pull_requests, 'pull request')}")
        if len(self._projects) > 1:
            notes.append(
                f"these issues are of {len(self._projects)} projects "
                f"({listed(sorted(self._projects))}), and all are searched in this repository"
            )
        return self.backlog


def is_output(path: Path) -> bool:
    """Whether the shell has sent our own output there."""
    for descriptor in (1, 2):
        try:
            if path.is_file() and os.path.samestat(path.stat(), os.fstat(descriptor)):
                return True
        except OSError:  # As after `2>&-`.
            continue
    return False


def _text_of(path: Path | None) -> str:
    if path and is_output(path):
        raise InputError("the output goes to this file too: send it elsewhere")
    try:
        data = path.read_bytes() if path else sys.stdin.buffer.read() if sys.stdin else b""
        data = gzip.decompress(data) if data.startswith(_GZIP) else data
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"it is a damaged gzip file ({error}): copy it again") from None
    except OSError as error:
        raise InputError(_unreadable(error)) from None
    if data.startswith(_WORKBOOKS):
        raise InputError("it is a workbook or an archive: save it as CSV, or unpack it")
    if (
        data.startswith(_ATTACHMENTS)
        or (text := decode_text(data)).count("\0", 0, _SAMPLE) > _MOST_NULS
    ):
        raise InputError("it is not text")
    if not text.strip():
        raise InputError("it is empty")
    return text


def _unreadable(error: OSError) -> str:
    return f"it cannot be read ({error.strerror})"


def _natural_order(path: Path) -> list[str]:
    """`9.md` comes before `10.md`."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", str(path))]

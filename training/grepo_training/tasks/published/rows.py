"""The rows of a file: JSON, JSON Lines, Parquet or Arrow, told apart by their first bytes."""

import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from grepo_indexer.errors import InputError
from grepo_training.extras import require
from grepo_training.tasks.json_lines import numbered_lines, parse_record, read_text

Row = dict[str, Any] | InputError

PICKLE_SUFFIXES = (".pkl", ".pickle", ".pt", ".pth", ".joblib")
_PICKLES = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")
_PARQUET, _ARROW_FILE, _ARROW_STREAM = b"PAR1", b"ARROW1", b"\xff\xff\xff\xff"
# A list, or an indented object: its lines, read one by one, would each be a bad row.
_DOCUMENT = re.compile(r"\A\s*\[|^[\[{]\r?\n[ \t]", re.MULTILINE)
_PICKLED_TYPE = "arrow.py_extension_type"
_NO_PICKLES = "which could run code as it loads: save the table as Parquet or JSON Lines"


def read_rows(path: Path, columns: Collection[str]) -> Iterator[tuple[str, Row]]:
    """Each row, or what is wrong with it, after its place: `line 3`. Tables give only `columns`."""
    try:
        with path.open("rb") as file:
            start = file.read(8)
    except OSError as error:
        raise InputError(f"cannot read {path} ({error.strerror}): name a file of tasks") from None
    if start.startswith((_PARQUET, _ARROW_FILE, _ARROW_STREAM)):
        return _numbered(_table_rows(path, start, columns))
    if start.startswith(_PICKLES) or set(path.suffixes[-2:]) & set(PICKLE_SUFFIXES):
        raise InputError(f"{path} is a pickle, {_NO_PICKLES}")
    if start.startswith(b"PK\x03\x04"):
        raise InputError(f"{path} is a zip archive: unpack it")
    return _json_rows(path)


def _numbered(rows: Iterator[Any]) -> Iterator[tuple[str, Row]]:
    for number, row in enumerate(rows, 1):
        problem = InputError("not a JSON object: write each task as one")
        yield f"row {number}", row if isinstance(row, dict) else problem


def _json_rows(path: Path) -> Iterator[tuple[str, Row]]:
    text = read_text(path).rstrip("\x1a")
    try:
        document = json.loads(text)
    except json.JSONDecodeError as error:
        if _DOCUMENT.search(text):
            raise InputError(
                f"{path}, line {error.lineno}: not JSON ({error.msg.removesuffix(' at')}): "
                "write one list of objects, or one object per line"
            ) from None
        return _line_rows(text)
    except (ValueError, RecursionError):
        return _line_rows(text)
    if isinstance(document, dict) and all(isinstance(row, dict) for row in document.values()):
        document = [{"instance_id": name} | row for name, row in document.items()]
    return _numbered(iter(document if isinstance(document, list) else [document]))


def _line_rows(text: str) -> Iterator[tuple[str, Row]]:
    for number, line in numbered_lines(text):
        try:
            yield f"line {number}", parse_record(line)
        except InputError as error:
            yield f"line {number}", error


def _table_rows(path: Path, start: bytes, columns: Collection[str]) -> Iterator[dict[str, Any]]:
    require("train", "pyarrow")
    import pyarrow
    import pyarrow.parquet

    try:
        with path.open("rb") as file:
            if start.startswith(_PARQUET):
                table = pyarrow.parquet.ParquetFile(file)
                schema, batches = table.schema_arrow, table.iter_batches(256)
            elif start.startswith(_ARROW_FILE):
                table = pyarrow.ipc.open_file(file)
                schema = table.schema
                batches = map(table.get_batch, range(table.num_record_batches))
            else:
                batches = pyarrow.ipc.open_stream(file)
                schema = batches.schema
            if pickled := next(filter(_is_pickled, schema), None):
                raise InputError(f"{path} has a pickle in column {pickled.name!r}, {_NO_PICKLES}")
            wanted = [at for at, name in enumerate(schema.names) if name in columns]
            for batch in batches:
                batch.validate(full=True)  # Else a damaged offset would be read past the buffer.
                yield from batch.select(wanted).to_pylist()
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{path} is a damaged table ({error}): copy it again") from None


def _is_pickled(field: Any) -> bool:
    """The pyarrow that we require loads no such type by itself, and would show its raw storage."""
    declared = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode(errors="replace")
    inner = (field.type.field(at) for at in range(field.type.num_fields))
    names = (declared, getattr(field.type, "extension_name", ""))
    return _PICKLED_TYPE in names or any(map(_is_pickled, inner))

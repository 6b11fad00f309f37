"""Issues and tracebacks that arrive inside a string, of JSON, of a program or of CSV."""

import re

from grepo_indexer.languages import stack_readers
from grepo_indexer.languages.common.records import unescaped
from grepo_model.issue.formats.exported import out_of_export

# An escaped line end or colour. In a path such as pkg\new\node.py, a small letter comes next.
_ESCAPED_LINES = re.compile(r"(?<!\\)\\(?:n[ A-Z\\/]|(?:u001b|x1b)\[)")
_SINGLE_QUOTED = re.compile(r"""File "|^\s*+'|(?<!\\)\\'""")  # As by `repr`, and never in JSON.
_DRIVE = re.compile(r"\b[A-Z]:\\(?!\\)")
_STRINGS = {
    quote: re.compile(rf"(?<!\\){quote}((?:[^{quote}\\]++|\\.)*+)(?:{quote}|\\?$)")
    for quote in "\"'"
}
_CELL = re.compile(r'(?<![^,;\t\n])"((?:[^"]++|"")*+)"(?![^,;\t\r\n])')
_DOUBLED_QUOTES = re.compile(r'File ""[^"\n]{1,300}+"",|""(?:frames|stackTrace)"":')


def out_of_strings(text: str) -> str:
    text = _out_of_cells(out_of_export(text))
    for reader in stack_readers():
        text = reader.out_of_records(text)
    if "\\" not in text or not _ESCAPED_LINES.search(text):
        return text
    return "\n".join(_unquoted(line) if _holds_trace(line) else line for line in text.split("\n"))


def _out_of_cells(text: str) -> str:
    """Of CSV. A cell of several lines gets lines of its own."""
    is_csv = bool(_DOUBLED_QUOTES.search(text))

    def opened(cell: re.Match[str]) -> str:
        content = cell[1].replace('""', '"')
        if "\n" in content and (is_csv or _has_stack(content)):
            return f"\n{content}\n"
        return content if is_csv else cell[0]

    text = _CELL.sub(opened, text)
    # What is left was copied without the cell's own quotes, or cut short.
    return text.replace('""', '"') if is_csv and _DOUBLED_QUOTES.search(text) else text


def _has_stack(text: str) -> bool:
    return any(reader.sign.search(text) for reader in stack_readers())


def _holds_trace(line: str) -> bool:
    return bool(_ESCAPED_LINES.search(line) and _has_stack(line) and not _DRIVE.search(line))


def _unquoted(line: str) -> str:
    """The string's lines stand between what came before it and what came after."""
    strings = _STRINGS["'" if _SINGLE_QUOTED.search(line) else '"']
    opened = strings.sub(
        lambda found: f"\n{unescaped(found[1])}\n" if _holds_trace(found[1]) else found[0], line
    )
    return unescaped(line) if opened == line else opened  # It was copied without its quotes.

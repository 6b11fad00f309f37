"""Text from bytes, as editors and shells save it."""

from contextlib import suppress

# A report is mostly ASCII, which leaves little to tell encodings apart by. With Japanese,
# Korean or Cyrillic ones among these, Windows-1252 is often misread. Latin-1 takes any bytes.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "gb2312", "latin_1"]
_WITHOUT_BOM = ["utf_16_le", "utf_16_be"]


def decode_text(data: bytes) -> str:
    """Valid UTF-8 is never guessed at: the library takes many a short text for something else."""
    may_be_wide = b"\0" in data[:100]  # English in UTF-16 is valid UTF-8 too.
    if not may_be_wide:
        with suppress(UnicodeDecodeError):
            return data.decode("utf-8-sig")
    from charset_normalizer import from_bytes

    matches = from_bytes(
        data,
        cp_isolation=_ENCODINGS + _WITHOUT_BOM if may_be_wide else _ENCODINGS,
        threshold=float("inf"),  # Code and logs look like noise to it.
        preemptive_behaviour=False,  # A coding line in a report is that of some other file.
    )
    return str(matches[0])

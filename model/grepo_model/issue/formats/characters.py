"""Undoes what terminals, web pages and word processors do to characters."""

import html
import re
from unicodedata import normalize

# Colours and window titles, also where the escape became "^[" or U+FFFD; invisible characters
_ESCAPES = re.compile(
    r"\x1b(?:\[[0-9;:?]{0,40}[A-Za-z]|\][^\a\x1b\n]{0,2000}+(?:\a|\x1b\\)|\(B)"
    r"|\^\[\[[0-9;]{0,40}[mK]|\ufffd\[[0-9;]{0,40}[mK]|[\u200b\ufeff\ud800-\udfff]"
)
_PLAIN_MARKS = str.maketrans(
    "\u201c\u201d\u201e\u2018\u2019\uff08\uff09\uff1a\xa0\u2028\u2029\x85", '"""\'\'(): \n\n\n'
)
# Short runs only: normalizing a run of accents takes time that grows with its square.
_ACCENTED = re.compile(r"[\0-\x7f]?[^\0-\x7f]{1,100}")
_ENTITY = re.compile(r"&(?:quot|apos|[lg]t|amp|nbsp|#\d{2,5}|#x[\da-fA-F]{2,4});")
# File &quot;io.py&quot;, "in &lt;module&gt;", "--&gt; 133", "&gt;&gt;&gt; read()"
_ESCAPED_TRACE = re.compile(
    r"File &(?:quot|#34|#x22);|in &lt;module&gt;|(?:--|\| )&gt; ++\d|^&gt;(?:&gt;&gt; |   )", re.M
)
_LINE_BREAK = re.compile(r"<br ?/?>\n?")
# Chinese, Japanese, Korean and Thai, which leave no space around an English word
_UNSPACED = r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"
_SCRIPT_CHANGE = re.compile(
    rf"(`[^`]*+`)|(?<={_UNSPACED})(?=[A-Za-z_])|(?<=[A-Za-z\d_])(?={_UNSPACED})"
)


def plain_text(text: str) -> str:
    """Lines end in a line feed."""
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if ("&" in text or "<br" in text) and _is_html_escaped(text):
        text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), _LINE_BREAK.sub("\n", text))
    if not text.isascii() or "\x1b" in text or "^[" in text:
        text = _ESCAPES.sub("", text)
    if not text.isascii():
        text = _ACCENTED.sub(lambda run: normalize("NFC", run[0]).translate(_PLAIN_MARKS), text)
    return text.replace("\0", " ")


def scripts_apart(line: str) -> str:
    """Sets an identifier off from the words around it, unless backticks hold them together."""
    return line if line.isascii() else _SCRIPT_CHANGE.sub(lambda found: found[1] or " ", line)


def _is_html_escaped(text: str) -> bool:
    """An issue about escaping has entities too, but beside the characters that they stand for."""
    if _ESCAPED_TRACE.search(text):
        return True
    unbroken, breaks = _LINE_BREAK.subn("", text)
    if any(mark in unbroken for mark in '<>"'):
        return False
    return breaks + len(_ENTITY.findall(text)) > 1

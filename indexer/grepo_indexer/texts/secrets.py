"""A file's text as the rest of the program may see it: without what looks like a secret."""

import json
import re
from bisect import bisect_left

from grepo_indexer.languages.common.unparsed import Purpose

# The first line of our own reports. They quote issues, and so would match them best of all.
REPORT_MARKER = "<!-- Written by grepo triage, format 1 -->"
HIDDEN = "…"

# Each pattern is for text in small letters. A private key, or a Kubernetes manifest of secrets:
_SECRET_FILE = re.compile(
    r"private key(?: block)?-----|putty-user-key|kind\"?: ?[\"']?secret[\"']?[ \t]*+(?:[\n,#}]|\Z)"
)
# The first line of a table with a column of them: `name,password`, `"User";"API key";"Date"`
_SECRET_COLUMN = re.compile(
    r"[^\n]{0,2000}?(?:password|secret|(?:api|access)[ _]?(?:key|token))\"?(?:[,;\t]|\n)"
)
_NAMES = (
    *("pass", "pwd", "secret", "token", "credential", "key", "auth"),
    *("dsn", "salt", "webhook", "identified", r"_pw\b"),
)
# What follows one of those in `db_password: x`, `"apiKey": "x"`, `TOKEN=x`, `<secret>x`,
# `PASSWORD 'x'`, `set(TOKEN "x")` and `IDENTIFIED BY 'x'`
_OPERATOR = (
    r"[\\\"'`*\]]{0,3}+[ \t]{0,40}+(?:[:?]?=>?|:)|[\"']>(?=[^<\n{])|>(?=\s{0,80}+[^<{])"
    r"|(?: by)? (?='|\"[^\s\"]{1,200}+\" ?[)}])|[\"'], ?(?=[\"'])"
)
# Where the name is itself a value: `name="token" value="x"`, `{"name": "TOKEN", "value": "x"}`,
# `<key>Token</key><string>x`, `<name>token</name><value>x`, `variable "token" { default = "x"`
_SECOND_FIELD = (
    r"[\"']?,?\s{1,80}+\"?(?:value\"?[:=]|content=)|</(?:key|name)>\s{0,80}+<(?:string|value)>"
    r"|\" \{[^{}]{0,400}?\bdefault *+="
)
# What makes it another word: `author`, `keyword`, `passed`, and a property list's `<key>A</key><b`
_OTHER = (
    r"or(?!iz)|(?<=key)(?:word|board|frame)|(?<=pass)(?:ed|ing|ive)|(?<=</key)>"
    r"|(?<=<key)>[^<]{0,200}+</key>\s{0,80}+<(?:string|true|false|array|dict|integer|real|dat[ae])"
)
_ASSIGNS = re.compile(rf"(?P<other>{_OTHER})|[\w.-]{{0,40}}+(?:{_SECOND_FIELD}|{_OPERATOR})")
# `--password x` and `ENV API_TOKEN x`; and among settings, `requirepass x`
_FOLLOWS = re.compile(r"[\w-]{0,40}+[ \t]++(?=\S)")
_OPTION = re.compile(r"(?: --|\b(?:env|setenv) )[\w.-]*+\Z")
_OPTION_OR_SETTING = re.compile(rf"{_OPTION.pattern}|^[ \t]*+[\w.-]*+\Z", re.MULTILINE)
_NOT_SETTINGS = (Purpose.PROGRAM, Purpose.MARKUP, Purpose.DOCUMENTATION)
# What is no value: "Bad token: please sign in", `Password:</label>`, `class="auth">Please sign in`;
# and in code, `key = f(item)`
_SENTENCE = r"(?<=:)(?: [a-z]{1,20}+,? [a-z]| ?</)|(?<=[\"']>)[a-z']{1,20}+,? [a-z]"
_NO_LITERAL = {
    Purpose.MARKUP: re.compile(_SENTENCE),
    Purpose.PROGRAM: re.compile(
        rf"{_SENTENCE}|(?<= =)=?+ [\w.]{{1,80}}+[(\[][^\"'`\n]{{0,200}}+\n"
    ),
}
# Wherever they stand: `://user:x@`, `Bearer x`, `-u user:x`, `mysql -px`, the tokens of well-known
# services, and the rows after `INSERT INTO t (password) VALUES` or `COPY t (password) FROM stdin;`.
# Each is a pattern of its own, since one that starts with plain letters is found far sooner.
_SERVICES = ("ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "xox[a-z]-", "k_live_", "aizasy")
_COLUMNS = r"[^\s(]{1,200}+ ?\((?=[^()]{0,2000}?(?:passw|secret|token|api_?key))[^()]{1,2000}+\)"
_VALUES = tuple(
    map(
        re.compile,
        (
            r"://[^\s/:@]{0,100}+:([^\s@]{1,200}+(?:@[^\s@/\"',]{1,200}+(?=@))*+)@",
            r"://(\w{20,200}+)@",
            r"bearer ([\w.~+/=-]{8,}+)",
            r"-u(?:ser)? [\w.@-]{1,100}+:(\S++)",
            r"mysql[^\n]{0,200}? -p(\S++)",
            r"sshpass -p ?(\S++)",
            r"hooks\.slack\.com/(\S++)",
            *(rf"{start}([\w-]{{16,}}+)" for start in _SERVICES),
        ),
    )
)
_ROWS = (
    re.compile(rf"insert into {_COLUMNS}\s{{0,80}}+values([^;]*+)"),
    re.compile(rf"copy {_COLUMNS} from stdin;([^\\]*+(?:\\[^.][^\\]*+)*+)"),
)
# A whole string or element that is no word and no sentence: `"hunter2x"`, `>hunter2x<`
_OPAQUE = re.compile(r"[\"'`>](?=[^\s\"'`<>\d]*+\d)([^\s\"'`<>?{}%]{8,}+)[\"'`<]")
_ENCODED = re.compile(r"[a-z0-9+/]{32,}+")  # In code, a shorter run may be a name.
# A long run of letters and digits is a key or a hash, and no word that an issue would quote.
_LONG_RUN = b"a" * 20
_RUNS = bytes(ord("a") if c < 128 and chr(c).isalnum() else ord(" ") for c in range(256))
_RUN = re.compile(_LONG_RUN + rb"a*+")
_DIGITS = re.compile(r"\d\D*+\d")
_INDENT = re.compile(r"[ \t]*+")
# After the name, nothing but `|`, `>-`, a bracket or a comment
_OPENS_BLOCK = re.compile(r"\s*+(?:[|>][-+\d]*+|[\[({\\])?\s*+(?:(?<=\s)#.*+)?")
# What lasts until it is repeated: `"""`, `<<EOF`, `<<-'EOF'`
_OPENS_TEXT = re.compile(r" *+(?:(\"{3}|'{3})|<<[-~<]?[\"']?([a-z_]++)[\"']?\n)")
_BEFORE = 60


def readable_text(data: bytes, purpose: Purpose) -> str | None:
    """With `\\n` line ends, and every line where it was. None if it is binary, or all secret."""
    text = data.decode(json.detect_encoding(data[:4]), "replace")
    if purpose is Purpose.SECRET or "\0" in text or text.startswith(REPORT_MARKER):
        return None
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    small = _small(text)
    if ("key" in small or "secret" in small) and _SECRET_FILE.search(small):
        return None
    if purpose is Purpose.DATA and _SECRET_COLUMN.match(small):
        return None
    spans = [found.span(1) for pattern in (*_VALUES, *_ROWS) for found in pattern.finditer(small)]
    runs = (found.span() for found in _RUN.finditer(small.encode().translate(_RUNS)))
    spans += [span for span in runs if _DIGITS.search(small, *span)]
    if purpose is Purpose.TRANSLATION:  # There, "password" is mostly the key of a label.
        return _hidden(text, spans + _assigned_strings(small))
    return _hidden(text, spans + _assigned(small, purpose))


def quotable_code(text: str) -> str:
    """Lines of an earlier version. A commit may have removed a secret, which must stay removed."""
    small = _small(text)
    spans = [found.span(1) for pattern in _VALUES for found in pattern.finditer(small)]
    spans += [it.span() for it in _ENCODED.finditer(small) if _DIGITS.search(it[0])]
    return _hidden(text, spans + _assigned_strings(small))


def _small(text: str) -> str:
    """In small ASCII letters, with a character for each, so that positions agree."""
    return text.encode("ascii", "replace").lower().decode()


def _hidden(text: str, spans: list[tuple[int, int]]) -> str:
    pieces: list[str] = []
    done = 0
    for start, end in sorted(spans):
        if end > done:
            start = max(start, done)
            pieces += text[done:start], HIDDEN, "\n" * text.count("\n", start, end)
            done = end
    return "".join([*pieces, text[done:]])


def _assigned(small: str, purpose: Purpose) -> list[tuple[int, int]]:
    """From each name of a secret to the end of its line, and of any block that the line opens."""
    ends = sorted(found.end() for name in _NAMES for found in re.finditer(name, small))
    takes_value = _OPTION if purpose in _NOT_SETTINGS else _OPTION_OR_SETTING
    harmless = _NO_LITERAL.get(purpose)
    spans, number = [], 0
    while number < len(ends):
        at, number = ends[number], number + 1
        found = _ASSIGNS.match(small, at)
        if found and found["other"]:
            continue
        if not found and takes_value.search(small, max(at - _BEFORE, 0), at):
            found = _FOLLOWS.match(small, at)
        if found and not (harmless and harmless.match(small, found.end())):
            spans.append((found.end(), _end_of_value(small, found.end())))
            number = bisect_left(ends, spans[-1][1], number)
    return spans


def _assigned_strings(small: str) -> list[tuple[int, int]]:
    """Of what is assigned to a secret's name, only the strings that look made up."""
    return [
        found.span(1)
        for start, end in _assigned(small, Purpose.DOCUMENTATION)
        for found in _OPAQUE.finditer(small, start - 1, end)
    ]


def _end_of_value(text: str, start: int) -> int:
    def end_of_line(at: int) -> int:
        return found if (found := text.find("\n", at)) >= 0 else len(text)

    def indent(at: int) -> int:
        found = _INDENT.match(text, at)
        return len(found[0]) if found else 0

    if opened := _OPENS_TEXT.match(text, start):
        closed = text.find(opened[1] or opened[2], opened.end())
        return end_of_line(closed) if closed >= 0 else len(text)
    end = end_of_line(start)
    if _OPENS_BLOCK.fullmatch(text, start, end):
        own, end = indent(text.rfind("\n", 0, start) + 1), end_of_line(end + 1)
        inside = "\n", " " * own + "- "  # YAML need not indent a list.
        while end < len(text) and (indent(end + 1) > own or text.startswith(inside, end + 1)):
            end = end_of_line(end + 1)
    return end

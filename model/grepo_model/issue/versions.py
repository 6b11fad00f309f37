"""The versions that an issue names: whose they are, and whether they still worked."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from grepo_indexer.languages import all_languages
from grepo_model.issue.stopwords import STOPWORDS

_MOST_NUMBERS = 2000
_REACH = 100  # Characters on each side of a number that may speak of it.
# 1.2, v0.17.0, 3.0rc1; but not 1.2.x, 1.5e3 or part of a longer dotted number
_NUMBER = re.compile(
    r"(?<![\w.])v?\d{1,4}(?:\.\d{1,4}){1,3}(?:[.-]?(?:a|b|rc|dev|post)\d{0,9})?(?!\w|\.\w)", re.I
)
_CLAUSE_END = re.compile(r"\n|[.!?;]\s|\b(?:but|while|whereas|however|although|though|now)\b")
_WORD = re.compile(r"[a-z_][\w'-]*")
_LABELS = frozenset(["version", "versions", "release", "v", "ver", "tag", "__version__"])
# Words that stand before "version" or a number, and are no package's name.
_FILLERS = frozenset(
    re.findall(
        r"\w+",
        """a i e g running latest current previous earlier older old new newer stable last first
        good bad broken fine ok worked installed affected tested between package library""",
    )
)
_LANGUAGES = frozenset(language.name for language in all_languages())
_PLACING = frozenset(["in", "on", "since", "from", "to", "under", "until", "before", "after"])
_LISTED = re.compile(r"[\s`)]*(?:,|/|,? ?(?:and|or)\b)[\s`]*(?P<name>[\w-]*)\W*")
_ARROW = re.compile(r"\s*(?:-+>|=>|→)\s*v?\d")
_NOT = r"(?:n't|\b(?:not|no|never|cannot|nothing|(?:does|did|do|is|was|wo|ca)nt))\b"
_WELL = r"\b(?:work(?:s|ed|ing)?|fine|ok(?:ay)?|pass(?:es|ed)|succeed(?:s|ed)|correctly)\b"
# "worked as expected in Shop version ", "last good release: "
_WORKS = re.compile(rf"(?:{_WELL}|\bgood(?= version| release))(?:[^\w,]++\w++){{0,6}}[^\w,]*+$")
# "this does not happen", "no such problem"; but not "the total does not appear", "no error"
_NO_TROUBLE = (
    r"(?:\b(?:this|it|that|issue|problem|bug|error|crash|and)(?: \w+)? ?(?:n'?t|not|never)"
    r" (?:happen|occur|appear|present|reproduc|the case)|(?:n't|not) (?:reproduce|affected)"
    r"|(?:\bno|(?:n't|not) (?:have|see)(?: this| the)?)(?: such)? (?:issue|problem|bug))"
)
_UNTROUBLED = re.compile(rf"{_NO_TROUBLE}[^,]*$")
_DOUBT = re.compile(
    rf"{_NOT}|\b(?:stop|fail|br[eo]a?k|should|would|make|if\b|whether|still (?!work)|same)"
    r"|(?:\bam|'m|\bare|'re|\bwhen|\bwhile|^) ?working"
)
# "downgrading to", "reverted back to pkg", "upgrade of pkg from version"
_GONE_BACK = re.compile(
    r"\b(?:(?:downgrad\w+|revert\w*|(?:roll|go|went|switch)\w* back)\b.*\bto"
    r"|(?:upgrad|updat|migrat|regress|bump)\w*(?: \S+){0,3} from)\W++(?:(?!to )\S++\s*+){0,2}$"
)
# With these, it is the first version that failed, whatever else the clause says.
_BOUND = re.compile(r"\b(?:since|after|before|prior to|until)\b|<(?!=)|>")
_THEN_WORKS = re.compile(
    rf"\W*(?:(?:and|which|where|it|this|everything|is|was|all|still) )*{_WELL}"
)
_THEN_NO_TROUBLE = re.compile(rf"\W*(?:\w+ ){{0,2}}?\w*{_NO_TROUBLE}")
_NEXT_PLACE = re.compile(r"[^,]*?\b(?:in|on|with|for|under|using)\b[^,]*\d\.\d")
_THEN_FAILS = re.compile(r"\W*(?:is |does ?)?(?:n'?t\b|not\b|fails|breaks|broke|crashes)")
_THEN_NO_HELP = re.compile(rf"(?:{_NOT} (?:help|fix|solve|work|change))|\bsame\b|\bstill (?!work)")


@dataclass(frozen=True, slots=True)
class VersionMention:
    number: str
    subject: str  # In lower case. Empty if the issue does not say whose version it is.
    worked: bool


def versions_in(text: str) -> Iterator[VersionMention]:
    """A number with no name before it needs some other sign that it is a version.

    "works in 0.16.0 but fails under Flask 0.17" -> (0.16.0, "", True), (0.17, "flask", False)
    """
    last: tuple[int, VersionMention] | None = None
    for found in islice(_NUMBER.finditer(text), _MOST_NUMBERS):
        start, end = found.span()
        earlier = text[max(start - _REACH, last[0] if last else 0) : start].lower()
        before = _clause_before(earlier)
        after = _CLAUSE_END.split(text[end : end + _REACH].lower(), 1)[0]
        subject, is_version = _subject(before)
        worked = _worked(before, after)
        if last and last[0] >= start - _REACH and before == earlier:  # The same clause goes on.
            listed = _LISTED.fullmatch(earlier)
            is_listed = listed is not None and listed["name"] in ("", last[1].subject, *_LABELS)
            subject = subject or last[1].subject
            worked = worked or (is_listed and last[1].worked and not _THEN_FAILS.match(after))
            is_version = is_version or is_listed or bool(_ARROW.match(f"{earlier}0"))
        if is_version or worked or found[0].count(".") > 1 or found[0][0] in "vV":
            last = end, VersionMention(found[0].lstrip("vV"), subject, worked)
            yield last[1]


def _clause_before(text: str) -> str:
    """A number alone on its line is described by the line above, as under a heading."""
    above, _, line = text.rpartition("\n")
    if not _WORD.search(line):
        text = re.sub(r"[\s`]+$", "", above) + " " + line if above else text
    return _CLAUSE_END.split(text)[-1]


def _subject(before: str) -> tuple[str, bool]:
    """Whose version follows these words, and whether they announce a version at all."""
    words = [word.strip("-'") for word in _WORD.findall(before)]
    is_labelled = False
    while words and (words[-1] in _LABELS or (is_labelled and words[-1] in ("is", "of"))):
        words.pop()
        is_labelled = True
    name = words[-1] if words else ""
    if not name or name in _FILLERS or (name in STOPWORDS and name not in _LANGUAGES):
        return "", is_labelled or name in _PLACING
    return name, True


def _worked(before: str, after: str) -> bool:
    if _GONE_BACK.search(before):
        return not _THEN_NO_HELP.search(after)
    if _ARROW.match(after):
        return bool(re.search(r"upgrad|regress", before + after))
    if _BOUND.search(" ".join(before.split()[-3:])):
        return False
    if _UNTROUBLED.search(before) or (_WORKS.search(before) and not _DOUBT.search(before)):
        return True
    if _DOUBT.search(before):
        return False
    praise = _THEN_WORKS.match(after) or _THEN_NO_TROUBLE.match(after)
    # In "fails in 1.3 and works in 1.2", it belongs to the next number.
    return praise is not None and not _NEXT_PLACE.match(after, praise.end())

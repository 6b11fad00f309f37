"""The headings of issue templates, mapped to the slots of the GREPO paper (Appendix E.4)."""

import re
from enum import StrEnum


class Slot(StrEnum):
    DESCRIPTION = "bug_desc"
    REPRODUCE = "reproduce"
    EXPECTED = "expected_behavior"
    ACTUAL = "actual_behavior"
    VERSION = "version"
    REQUIRE = "require"
    SOLUTION = "solution"
    OTHERS = "others"


# The first that matches wins: "What did you expect to happen?" is no actual behaviour.
_SLOTS = {
    Slot.EXPECTED: r"expect|desired",
    Slot.REPRODUCE: r"reproduc|\bsteps\b|\bexample|\bm[cv]{2}e\b|code sample|\brepro\b",
    Slot.ACTUAL: r"actual|happen|current behavio|observed|traceback|stack ?trace|\blogs?\b",
    Slot.VERSION: r"\bversions?\b|_versions|^(?:\W*\w+ )?(?:environment|system|platform|os)\b"
    r"(?: info\w*| details)?\W*$|^installation\W*$|backend$|pip freeze",
    Slot.SOLUTION: r"solution|\bfix\b|propos|suggest|pitch|alternative|workaround",
    Slot.REQUIRE: r"feature|motivation|use case|request|enhancement",
    Slot.DESCRIPTION: r"descri|summary|\bbug\b|problem|\bissue\b",
    Slot.OTHERS: r"additional|context|anything else|checklist",
}
_PATTERNS = {slot: re.compile(pattern, re.IGNORECASE) for slot, pattern in _SLOTS.items()}
# "### Expected behavior", "**To reproduce**", "h2. Versions", "<summary>Output</summary>"
_MARKED = re.compile(
    r"(?:#{1,6}|h[1-6]\.) (.+)|\*\*([^*]+)\*\*:?|(?:<details>)?<summary>(.+)</summary>"
)
# A heading that lost its markup: "Expected behavior", "Steps to reproduce:"
_PLAIN = re.compile(
    r"\W{0,3}(?:(?:bug |problem |issue )?(?:description|summary)|bug(?: report)?|describe the bug"
    r"|(?:(?:steps|code|how) )?to reproduce(?: the \w+)?|code sample|versions?|environment"
    r"|system info(?:rmation)?|(?:expected|actual|current) (?:behaviou?r|results?|output|outcome)"
    r"|(?:proposed|possible) (?:solution|fix)|additional (?:context|information)|motivation):?",
    re.IGNORECASE,
)
_NAMES_CODE = re.compile(r"`|\w[_.(]\w|[a-z][A-Z]")
_LONGEST_HEADING = 100


def heading(line: str, *, is_first: bool) -> tuple[Slot, bool] | None:
    """The slot that a line opens, and whether it is a template's line rather than the author's.

    A first line such as `# Bug in the reader` is the title, whatever its markup.
    """
    text = line.strip("#* \t") if is_first else line.strip()
    if len(text) > _LONGEST_HEADING:
        return None
    if marked := _MARKED.fullmatch(text):
        text = marked[1] or marked[2] or marked[3]
    elif not _PLAIN.fullmatch(text):
        return None
    slot = next((slot for slot, pattern in _PATTERNS.items() if pattern.search(text)), None)
    if slot is None:
        return Slot.OTHERS, False
    return slot, slot is Slot.VERSION or not _NAMES_CODE.search(text)

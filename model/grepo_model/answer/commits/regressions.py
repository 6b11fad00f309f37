"""Whether an issue says that the bug is new."""

import re

from grepo_model.issue.reader import Issue, Part

_VERSION = r"(?:\w++[ =]{1,2}){0,2}v?\d++\.\d"
_SIGNS = re.compile(
    "|".join(
        (
            # "Regression in 2.1", "[regression]", "is a regression", "regressed";
            # but not "logistic regression", "a regression model" or "add a regression test"
            r"(?:^\W*+|[\[(]|\b(?:a|this|the|possible|major|minor|recent|performance|\d) )"
            r"regression\b(?=[^\w\n]*+$|[\]):.,?!]"
            r"| (?:-|in|from|since|with|of|on|between|due|after|compared|when)\b)",
            r"\bregression (?:in|from|since|introduced|caused)\b(?! (?:the|a|my)\b)|\bregressed\b",
            r"\bbisect(?:ed|ing|ion)\b|\bgit bisect\b",
            r"\bused to (?:work|pass|succeed|be (?:able|possible|fine))",
            r"\b(?:stopped|no longer) work|\bwork(?:s|ing)? any ?more\b",
            r"\b(?:worked|was working)(?: \w++){0,2} (?:before|previously|until|earlier|prior)\b",
            r"\bpreviously,? (?:\w++ ){0,2}work(?:ed|ing)\b",
            rf"\b(?:worked|was working)(?: \w++){{0,2}} (?:in|with|on|under) {_VERSION}",
            r"\b(?:worked|works|working|fine)(?: \w++){0,2} (?:in|with|on) (?:the |an? )?"
            r"(?:previous|earlier|older|prior) (?:\w++ )?(?:version|release)",
            r"\b(?:after|since) (?:\w++ ){0,2}upgrad",
            # "after updating to 2.1", "broken since Shop 2.1", "as of v2.1"
            rf"\b(?:(?:after|since) (?:\w++ )?updat\w++ (?:\w++ )?(?:to|from)|since) {_VERSION}",
            # "broken by #123", "introduced in commit 1a2b3c4"
            r"\b(?:broken?|introduced|caused) (?:by|in|since) (?:commit|pr\b|#\d|[0-9a-f]{7,64}\b)",
        )
    ),
    re.MULTILINE,
)
# "### Is this a regression?", "**Did it work before?**"
_QUESTION = re.compile(r"\W*+(?:is|was|did|does|has)\b[^?]*+\?[\s*]*+$")
# Nearly every issue has none of these, and looking for them is many times as quick.
_CUES = (
    "regress",
    "bisect",
    "used to",
    "work",
    "fine",
    "after",
    "since",
    "broke",
    "introd",
    "caused",
)


def reads_like_regression(issue: Issue) -> bool:
    """By its own sentences: code, logs and a template's questions say nothing of this bug."""
    lines = (line.text.lower() for line in issue.lines if line.part in (Part.TITLE, Part.PROSE))
    cued = (line for line in lines if any(cue in line for cue in _CUES))
    return any(_SIGNS.search(line) for line in cued if not _QUESTION.match(line))

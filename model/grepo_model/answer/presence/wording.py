"""What tells a question, which no fix answers, from a report or a request."""

import re

from grepo_model.issue.reader import Issue, Part

_MOST_READ = 3000
# "How do I …", "is there a way to …", "what is the difference …"; but not "how it works"
_ASKS = re.compile(
    r"(?i)\bhow (?:to|do|does|can|could|should|would|is|are|i)\b|\b(?:can|should|do) (?:i|we)\b"
    r"|\bis (?:there (?:a|an|any|some)\b|it (?:possible|safe|ok))|\bwhere (?:is|are|do|does)\b"
    r"|\bwhat(?:'s| is| are| does| do)\b|\bdifference between\b|\bbest practices?\b"
    r"|\b(?:best|right|proper|recommended|correct|idiomatic) (?:way|approach)\b"
)
# "[Question] …", "Usage: …", "Question about …"; but not "Help text is cut short"
_CALLED_SO = re.compile(r"(?i)^\W*+(?:question|clarif|(?:help(?: wanted)?|usage|how-?to|q)[]:])")
_COMPLAINS = re.compile(
    r"(?i)error\b|exception\b|\b(?:bug|crash|fail|wrong|incorrect|invalid|unexpected|expected|fix"
    r"|broke|break|regress|rais|throw|panic|hang|leak|ignor|missing|instead|inconsistent|no longer"
    r"|reproduc|cannot|can't|unable|(?:does|do|is|are|did)(?: not|n't))"
)
_REQUESTS = re.compile(
    r"(?i)\b(?:add|allow|support|implement|feature|propos|improve|remove|deprecate"
    r"|would be (?:nice|great|useful|good))"
)


def wording(issue: Issue) -> dict[str, float]:
    prose = " ".join(line.text for line in issue.lines if line.part is Part.PROSE)[:_MOST_READ]
    title = issue.title
    asks = _ASKS.search(title) or _CALLED_SO.search(title)
    columns = {
        "title_asks": asks,
        "title_has_mark": title.rstrip().endswith("?"),
        "title_complains": _COMPLAINS.search(title),
        "title_requests": not asks and _REQUESTS.search(title),  # Not "how do I add …"
        "prose_asks": _ASKS.search(prose),
        "prose_has_mark": "? " in f"{prose} ",
        "prose_complains": _COMPLAINS.search(prose),
        "prose_requests": _REQUESTS.search(prose),
        "has_failure": issue.tracebacks or issue.errors,
    }
    return {name: float(bool(found)) for name, found in columns.items()}

"""The phrases that every front end uses."""

# Shorter stages, such as parsing the files that were just saved, end before anyone could read them.
FEWEST_STEPS = 20
_SHORT_COMMIT = 12


def short(commit: str) -> str:
    return commit[:_SHORT_COMMIT]


def count(number: int, noun: str) -> str:
    plural = "es" if noun.endswith("s") else "s"
    return f"{number:,} {noun}{'' if number == 1 else plural}"


def cut_end(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"

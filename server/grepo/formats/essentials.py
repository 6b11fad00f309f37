"""What every short form of an answer keeps."""

from grepo_model.results import Localization, Reason, RelatedTest, Result

WORTH_READING = 0.05  # A score.
_DIRECT = ("run", "traceback", "message")
_OF_A_CHANGE = ("changed since", "changed lately", "changed, and not")  # And not of any old commit.


def first_line(result: Result) -> int:
    return result.focus_lines[0] if result.focus_lines else result.start_line


def name_of(result: Result) -> str:
    return result.name or ("<file>" if result.kind == "file" else "<module>")


def strongest_reasons(result: Result, count: int) -> list[Reason]:
    """What was seen or quoted, then a change since it worked, and then the rest in their order."""

    def weakness(reason: Reason) -> tuple[bool, bool]:
        return reason.kind not in _DIRECT, not reason.text.startswith(_OF_A_CHANGE)

    return sorted(result.reasons, key=weakness)[:count]


def tests_to_run(found: Localization) -> list[str]:
    """Each command once. A test without one is named."""
    return list(dict.fromkeys(map(_command, found.tests)))


def _command(test: RelatedTest) -> str:
    return test.command or f"{test.path}::{test.name}"

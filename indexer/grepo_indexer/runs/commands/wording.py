"""A failure as a report would tell of it, whichever runner met it and however that prints."""

from grepo_indexer.runs.commands.run import End, Failure, Frame, Run

_LONGEST_HEADLINE = 200
_LONGEST_MESSAGE, _LONGEST_OUTPUT = 1000, 4000
_WITHOUT_ERROR = {End.STUCK: "did not finish", End.CRASHED: "crashed", End.FAILED: "failed"}


def headline(failure: Failure) -> str:
    """`KeyError: size`. Empty for a script that ended well."""
    said = ": ".join(filter(None, [failure.error, failure.message.strip().partition("\n")[0]]))
    return said[:_LONGEST_HEADLINE] or _WITHOUT_ERROR.get(failure.end, "")


def as_report(run: Run, failure: Failure) -> str:
    owners = [name.partition("[")[0] for name in failure.test.name.split("::")[1:]]
    is_plain = failure.error == "AssertionError"  # Its first line has only values.
    title = " ".join([*owners, "" if is_plain and owners else headline(failure)]).strip()
    parts = [title, f"```\n{failure.source}```" if failure.source else ""]
    parts += map(_traceback, failure.stacks)
    if failure.error:
        parts.append(f"{failure.error}: {failure.message[:_LONGEST_MESSAGE]}")
    elif not failure.test.name and run.output:
        parts.append(f"```\n{run.output[-_LONGEST_OUTPUT:]}\n```")
    return "\n".join(filter(None, parts))


def _traceback(frames: list[Frame]) -> str:
    lines = (f'  File "{it.path}", line {it.line}, in {it.name}\n    {it.code}' for it in frames)
    return "\n".join(["Traceback (most recent call last):", *lines])

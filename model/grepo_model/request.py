"""What a caller asks for. Every front end builds one of these, so all refuse the same input."""

from dataclasses import dataclass, field

from grepo_indexer.errors import InputError
from grepo_indexer.runs.commands.run import Run
from grepo_model.issue.formats.exported import refuse_several

MAX_ISSUE_CHARACTERS = 1_000_000
MAX_TOP = 200


@dataclass(frozen=True, slots=True)
class Request:
    issue: str
    top: int = 10
    at: str | None = None
    include_tests: bool = False
    under: tuple[str, ...] = ()  # Files or folders, relative to the repository, or absolute.
    exclude: tuple[str, ...] = ()  # Globs, as in .gitignore.
    language: tuple[str, ...] = field(default=(), kw_only=True)  # Names, or suffixes.
    queries: tuple[str, ...] = ()
    entities: tuple[str, ...] = ()
    good: str | None = None  # A revision that did not have the bug.
    # Whether to read the suspects' diffs, and show the commits. None: only for a regression.
    commits: bool | None = field(default=None, kw_only=True)
    precise: bool = False  # Whether calls that Jedi has resolved count too.
    # With either of these, the issue may be empty. The engine turns a command into its run.
    command: tuple[str, ...] = ()
    run: Run | None = field(default=None, repr=False)

    @property
    def has_issue(self) -> bool:
        return any(character.isalnum() for character in self.issue)

    def __post_init__(self) -> None:
        if not self.has_issue and not self.command and self.run is None:
            raise InputError("the issue is empty: give its title and text")
        if self.command and self.at is not None:
            raise InputError("a command runs in the working tree: check the revision out instead")
        size = len(self.issue) + sum(map(len, (*self.queries, *self.entities)))
        if size > MAX_ISSUE_CHARACTERS:
            raise InputError(
                f"the issue has {size:,} characters, and the limit is "
                f"{MAX_ISSUE_CHARACTERS:,}: leave out some of its logs"
            )
        refuse_several(self.issue)
        if not 1 <= self.top <= MAX_TOP:
            raise InputError(f"top is {self.top}: choose a number from 1 to {MAX_TOP}")


class RequestWithClasses(Request):
    """Classes are ranked too, as in the GREPO benchmark. No front end offers this."""

"""The three tools. The SDK runs each call on a worker thread."""

import inspect
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, get_type_hints

from mcp.server.mcpserver import Context
from mcp.types import CallToolResult
from pydantic import BeforeValidator, Field, create_model

from grepo.mcp.answers.budget import DEFAULT_TOKENS, MOST_TOKENS, reply
from grepo.mcp.answers.inspection import Inspection
from grepo.mcp.answers.ranking import DEFAULT_TOP, BriefLocalization, RankingAnswer
from grepo.mcp.answers.status import IndexStatus, StatusAnswer
from grepo.mcp.answers.symbols import SECTIONS, OtherSymbol
from grepo.mcp.boundary import check_revision
from grepo.mcp.latest_run import run_note, served_run
from grepo.mcp.progress import LISTING, Reporter, describe
from grepo.mcp.workspace import Workspace
from grepo.operations.replies import Symbol
from grepo_indexer.errors import InputError
from grepo_indexer.progress import Progress
from grepo_model.request import MAX_TOP, Request

if TYPE_CHECKING:
    from grepo.engine import Engine

_MANY_FILES = 5_000


def _about(description: str, **limits: Any) -> Any:
    return Field(description=description, **limits)


def _as_list(given: object) -> object:
    """Agents often send one string, or null, where the schema asks for a list."""
    return [given] if isinstance(given, str) else () if given is None else given


_Strings = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
_Repo = Annotated[str | None, _about("The repository's folder. Default: the server's first.")]
_At = Annotated[str | None, _about("A git revision to read, in place of the working tree.")]
_Detailed = Annotated[bool, _about(f"Allow {MOST_TOKENS:,} tokens, not {DEFAULT_TOKENS:,}.")]
# Given a dataclass itself, the SDK takes its slots for defaults and publishes no schema.
_LOCALIZATION, _ONE_SYMBOL, _STATUS = (
    create_model(shape.__name__, **get_type_hints(shape))
    for shape in (BriefLocalization, Symbol, IndexStatus)
)
_SYMBOL = create_model("Symbol", __base__=_ONE_SYMBOL, others=(tuple[OtherSymbol, ...], ()))


class Tools:
    """A call parses for at most `wait` seconds. The methods' docstrings are sent to the agent."""

    def __init__(self, workspace: Workspace, wait: float) -> None:
        self._workspace, self._wait = workspace, wait

    def localize_bug(
        self,
        context: Context,
        issue: Annotated[
            str,
            _about(
                "The report's title and text, verbatim, with any stack trace and code. Or only a "
                "GitHub issue's URL or #123, which is then fetched. Optional with `use_run`."
            ),
        ] = "",
        queries: Annotated[
            _Strings,
            _about(
                "Two to five short phrases of your own, in the words that the faulty code would "
                "use. For 'dates are a day off': ['convert timezone to utc', 'truncate datetime']."
            ),
        ] = (),
        entities: Annotated[
            _Strings,
            _about(
                "Functions, classes and files that the issue names or implies, such as "
                "['Reader.read', 'pkg/io.py']. A near spelling is enough."
            ),
        ] = (),
        repo: _Repo = None,
        top: Annotated[int, _about(f"How many results, 1 to {MAX_TOP}.")] = DEFAULT_TOP,
        at: _At = None,
        include_tests: Annotated[bool, _about("Rank test functions too.")] = False,
        under: Annotated[_Strings, _about("Search only these files or folders.")] = (),
        exclude: Annotated[_Strings, _about("Globs of paths to leave out, as in .gitignore.")] = (),
        language: Annotated[
            _Strings, _about("Search only these languages, by name or suffix: ['go', 'sql'].")
        ] = (),
        good: Annotated[str | None, _about("For a regression: a revision that worked.")] = None,
        commits: Annotated[
            bool | None,
            _about("Show the commits that may have broken it. Default: for a regression."),
        ] = None,
        precise: Annotated[
            bool, _about("Also follow the Python calls that Jedi has resolved, and resolve more.")
        ] = False,
        use_run: Annotated[
            bool, _about("Rank from what the latest run executed. Make that run in your shell.")
        ] = False,
        detailed: _Detailed = False,
    ) -> Annotated[CallToolResult, _LOCALIZATION]:
        """Rank the functions that a fix for a bug report most likely changes, in one list for all
        of a repository's {languages}. Any other text file that the report names or quotes, such as
        a template, SQL or settings, can be a result of kind `file`. Call it before searching by
        hand. Pass the report as `issue`, and always add your own `queries` and `entities`: it
        matches words, names and calls and does not reason, so it relies on you to turn symptoms
        into the code's terms. Each result has its place, signature, most relevant lines and
        evidence, which often saves opening the file. `shortlist` names the next likeliest
        functions, by file: choose from it too.
        A Python test or script that shows the bug is far better evidence than words. This tool runs
        nothing: run `{record}` in your own shell, in the repository, and then pass `use_run`. In
        another language, put the failing test's output into `issue`.
        `failures` groups the failing tests of a run or a log by likely cause.
        """
        if use_run and at:
            raise InputError("a run is of the working tree: leave out `at` or `use_run`")
        run = served_run(self._workspace.boundary.find(repo)) if use_run else None
        request = Request(
            issue,
            top=top,
            at=at or None,
            include_tests=include_tests,
            under=under,
            exclude=exclude,
            language=language,
            queries=queries,
            entities=entities,
            good=good or None,
            commits=commits,
            precise=precise,
            run=run,
        )
        engine, progress, deadline = self._begin(context, repo)
        check_revision(engine.repository, at)
        found = engine.localize(request, progress, deadline=deadline)
        used = [run_note(run)] if run else []
        found = replace(found, notes=(*used, *found.notes, *_ignored(context, self.localize_bug)))
        tokens = MOST_TOKENS if detailed or top > DEFAULT_TOP else DEFAULT_TOKENS
        return reply(RankingAnswer(found, engine.repository.root), tokens)

    def inspect_symbol(
        self,
        context: Context,
        symbol: Annotated[
            str | list[str],
            _about(
                "One, or a list with the likeliest first. PATH:LINE for the code around that line, "
                "PATH:FIRST-LAST for just those lines, PATH, PATH::NAME as in "
                "pkg/io.py::Reader.read, or a unique name as its language writes it: Reader.read, "
                "Reader::read, a.b.Reader#read, io.(*Reader).Read."
            ),
        ],
        repo: _Repo = None,
        at: _At = None,
        detailed: _Detailed = False,
        section: Annotated[
            str | None, _about(f"Only this part, at length: {', '.join(SECTIONS)}.")
        ] = None,
        offset: Annotated[int, _about("Skip so many entries of `section`.", ge=0, lt=10**9)] = 0,
    ) -> Annotated[CallToolResult, _SYMBOL]:
        """Read code, with line numbers and long documentation folded: a function, class, module
        or variable in {languages}, a range of lines, or any other text file. Give several suspects
        of localize_bug at once to get the source of each. One symbol alone also gets its callers,
        callees, overrides, readers, the tests that reach it and the commits that changed it, which
        show what a change would affect. Calls are resolved statically: `possible_callers` use the
        name on a receiver of unknown type. A name that is not found gets the nearest ones.
        """
        symbols = [symbol] if isinstance(symbol, str) else symbol
        inspection = Inspection(symbols, detailed, section or None, offset)
        engine, progress, deadline = self._begin(context, repo)
        check_revision(engine.repository, at)
        look_up = partial(engine.inspect, at=at or None, progress=progress, deadline=deadline)
        return inspection.reply(look_up, _ignored(context, self.inspect_symbol))

    def index_status(
        self, context: Context, repo: _Repo = None
    ) -> Annotated[CallToolResult, _STATUS]:
        """Tell how much of a repository's files and history is indexed, and which files were
        skipped. It answers while indexing runs, and starts none. The other tools index by
        themselves, so call this only when a note says that indexing is not done, or a file seems
        to be missing.
        """
        repository = self._workspace.boundary.find(repo)
        status, stage = self._workspace.status(repository)
        notes = [*filter(None, [repository.note]), *_ignored(context, self.index_status)]
        return reply(StatusAnswer(status, stage and describe(*stage), notes), DEFAULT_TOKENS)

    def _begin(self, context: Context, repo: str | None) -> tuple["Engine", Progress, float]:
        """With the deadline for parsing."""
        start, report = time.monotonic(), Reporter(context.report_progress)

        def progress(stage: str, done: int, total: int) -> None:
            self._workspace.check_open()
            report(stage, done, total)

        progress(*LISTING)
        engine = self._workspace.engine(repo)
        _, done, total = engine.stage or LISTING
        # An earlier call has had its full wait, and another would not see the end either.
        is_far_from_done = total - done > _MANY_FILES
        return engine, progress, start + self._wait / (3 if is_far_from_done else 1)


def _ignored(context: Context, tool: Callable[..., object]) -> list[str]:
    """The SDK drops unknown arguments, so an agent that sent `query` would never find out."""
    _, *known = inspect.signature(tool).parameters
    given = (context.request_context.params or {}).get("arguments") or {}
    unknown = ", ".join(name for name in given if name not in known)
    return [f"ignored {unknown}: the arguments are {', '.join(known)}"] if unknown else []

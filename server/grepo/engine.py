"""One open repository, and all that a front end can ask of it.

Each method imports its own module, so that a command loads only what it runs.
"""

from __future__ import annotations

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from grepo.operations.model_choice import check_model
from grepo_indexer.errors import RepositoryChangedError
from grepo_indexer.git.repository import Repository
from grepo_indexer.index import Index
from grepo_indexer.progress import Progress, silent
from grepo_indexer.runs.commands.launch import CONTRAST_SECONDS, TIME_LIMIT, Launch
from grepo_indexer.storage.deadline import Deadline
from grepo_model.settings.sources import Chosen, current_folder, read_settings

if TYPE_CHECKING:
    from grepo.background.indexer import BackgroundIndexer
    from grepo.background.tasks import Task
    from grepo.operations.replies import Status, Symbol, Updated
    from grepo.tracing.targets import Target
    from grepo_indexer.history import History
    from grepo_indexer.history.blame.sides import FileSides
    from grepo_indexer.runs.commands.run import Run
    from grepo_model.pipeline import Pipeline
    from grepo_model.request import Request
    from grepo_model.results import Localization
    from grepo_model.settings.values import Settings

_REPORT_SECONDS = 0.1
_MOST_WARNINGS = 10
_PROJECT_FILE = "pyproject.toml"
_T = TypeVar("_T")
_Reply = TypeVar("_Reply", "Localization", "Symbol")


class Engine:
    """Threads may share one: their calls take turns.

    With `watch`, it keeps the index current in the background until it is closed, and a query
    does not wait for history.

    A query reads the texts of `unsaved`, by path, in place of those files. With a `deadline` (by
    `time.monotonic`), it answers from the files that it could parse by then, and says so.

    Given a folder, it follows whichever repository that is in. Given a `Repository`, it reads
    no other.

    A `model` is read only when a call needs it, and again whenever its file has changed.

    Each call reads the settings anew, and those that are `given` count over them. With `detach`,
    as with `watch`, a query does not wait for embeddings: a process that outlives it makes them.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | Repository,
        *,
        model: Path | None = None,
        watch: bool = False,
        given: Mapping[str, object] = {},
        detach: bool = False,
    ) -> None:
        self._given, self._detach = {**given, "model": model}, detach
        self._folder = current_folder()  # What relative paths of models start from, from now on.
        self._is_serving = watch  # Set before the indexer, whose thread asks at once.
        self._is_pinned = isinstance(path, Repository)
        self._turn, self._opening = threading.Lock(), threading.Lock()
        self._tests = False  # Whether the last query included them, as the next probably will.
        self._warnings: deque[str] = deque(maxlen=_MOST_WARNINGS)
        self._indexer: BackgroundIndexer | None = None
        self._stage: tuple[str, int, int] | None = None  # Of the call whose turn it is.
        self._open(Index(path))

    def _open(self, index: Index) -> None:
        self._index, self.repository = index, index.repository
        self._built: Pipeline | None = None
        self._put_off: dict[bool, Task] = {}  # For the working tree (False), and for a revision.
        self._is_note_told = False
        vars(self).pop("_history", None)
        if self._is_serving:
            from grepo.background.indexer import BackgroundIndexer

            self._indexer = BackgroundIndexer(
                index,
                self._turn,
                self._prepare,
                warn=self._warnings.append,
                more_tasks=lambda: list(self._put_off.copy().values()),
            )

    def _follow_repository(self) -> None:
        """After `git init` or `git worktree repair`, it goes on as one opened now would."""
        with self._opening:
            try:
                self._index.check_repository()
            except RepositoryChangedError:
                if self._is_pinned:
                    raise
                index = Index(self.repository.root)
                self._stop_indexer()
                with self._turn:
                    self._index.close()
                    self._open(index)

    def _stop_indexer(self) -> None:
        indexer, self._indexer = self._indexer, None
        if indexer is not None:
            indexer.close()

    def settings(self) -> Chosen:
        chosen = read_settings(self.repository, self._given, self._folder)
        if self.repository.holds(_PROJECT_FILE):
            return chosen
        # Its settings count, but these notes quote it.
        return replace(chosen, notes=tuple(n for n in chosen.notes if _PROJECT_FILE not in n))

    @property
    def stage(self) -> tuple[str, int, int] | None:
        """The progress of whatever is indexing in this process. Asking never waits."""
        indexer = self._indexer
        return self._stage or (indexer.stage if indexer else None)

    def prepare(self, progress: Progress = silent) -> None:
        """Does now what a query would do first."""
        self._follow_repository()
        self._run(self._prepare, progress)

    def localize(
        self,
        request: Request,
        progress: Progress = silent,
        unsaved: Mapping[str, str] | None = None,
        *,
        deadline: float | None = None,
        launch: Launch | None = None,
    ) -> Localization:
        """An issue that is only a link to one is fetched. A command is run, as `launch` says.

        After a `precise` request, a server has Jedi resolve the files of the results.
        """
        self._follow_repository()
        chosen = self.settings()
        check_model(chosen.settings.model)  # Before the wait for a first index.
        request = replace(request, exclude=(*chosen.settings.exclude, *request.exclude))
        request, notes = self._fetched(request)
        if request.command:
            run = self._observed(request.command, launch or self.launch(), chosen.settings)
            request = replace(request, run=run)
        subject = " ".join((request.issue, *request.queries, *request.entities, *request.under))
        with (
            self._querying(progress, unsaved, deadline, subject) as report,
            nullcontext() if request.at else self._index.lister.asking_ahead(),  # Imports are slow.
        ):
            self._tests = request.include_tests
            pipeline = self._pipeline(chosen.settings)
            pipeline.own.deadline = math.inf if deadline is None else deadline
            pipeline.own.check()
            found = self._index.recovering(
                lambda: pipeline.localize(request, report, wait=self._indexer is None)
            )
            self._pass_on(pipeline, request.at and found.commit)
            if self._indexer and request.precise and not request.at:
                self._indexer.resolve_calls(result.path for result in found.results)
            return self._with_notes(replace(found, notes=(*chosen.notes, *notes, *found.notes)))

    def launch(self, seconds: float = TIME_LIMIT, contrast: float = CONTRAST_SECONDS) -> Launch:
        """In the current folder if that is in the repository, or else at its root."""
        root = self.repository.root
        return Launch(
            self._folder if self._folder.is_relative_to(root) else root, seconds, contrast
        )

    def tests_at(self, path: str, line: int | None, progress: Progress = silent) -> Target:
        """The test, class or file to run for a line of a saved file."""
        from grepo.tracing.targets import tests_at

        def find(report: Progress) -> Target:
            self._index.source_roots = self.settings().settings.source_roots
            return tests_at(self._index.snapshot(progress=report), path, line)

        self._follow_repository()
        return self._run(find, progress)

    def update(
        self,
        progress: Progress = silent,
        *,
        history: int | None,
        precise: bool,
        tests: bool = False,
    ) -> Updated:
        """With `tests`, an encoder embeds those too."""
        from grepo.background.models import prepare_models
        from grepo.operations.update import update
        from grepo_model.extras.devices import check_device

        self._follow_repository()
        chosen = self.settings()
        check_device(chosen.settings.device)
        self._warnings.extend(chosen.notes)

        def update_all(report: Progress) -> Updated:
            self._index.source_roots = chosen.settings.source_roots
            updated = update(self._index, history=history, precise=precise, progress=report)
            embedded = prepare_models(self._index, chosen.settings, report, tests=tests)
            return replace(updated, functions_embedded=embedded)

        return self._run(update_all, progress)

    def status(self) -> Status:
        """It waits for no other call: if one is running, it opens the index a second time."""
        from grepo.operations.status import read_status

        self._follow_repository()
        check_model(model := self.settings().settings.model)
        if not self._turn.acquire(blocking=False):
            with closing(Index(self.repository)) as onlooker:
                return onlooker.recovering(lambda: read_status(onlooker, model))
        try:
            return self._index.recovering(lambda: read_status(self._index, model))
        finally:
            self._turn.release()

    def inspect(
        self,
        symbol: str,
        at: str | None = None,
        progress: Progress = silent,
        unsaved: Mapping[str, str] | None = None,
        *,
        deadline: float | None = None,
        precise: bool = False,
        neighbours: bool = True,
    ) -> Symbol:
        """With `precise`, a server then has Jedi resolve its file, and its possible callers'."""
        from grepo.operations.inspecting.symbols import inspect_symbol

        self._follow_repository()
        with self._querying(progress, unsaved, deadline, symbol) as report:
            self._index.source_roots = self.settings().settings.source_roots
            how = {"wait": self._indexer is None, "neighbours": neighbours}
            found = self._index.recovering(
                lambda: inspect_symbol(self._index, self._history, symbol, at, report, **how)
            )
            if self._indexer and precise and not at:
                self._indexer.resolve_calls([found.path, *(p.path for p in found.possible_callers)])
            return self._with_notes(found)

    def file_sides(self, commit: str, path: str, old_path: str | None = None) -> FileSides:
        """A source file before and after a commit, by a hunk's paths. It waits for no call."""
        from grepo_indexer.history.blame.sides import read_sides

        self._follow_repository()
        return read_sides(self.repository, commit, path, old_path or path)

    def take_notes(self) -> list[str]:
        """What has happened to the index, or failed in the background, and is in no reply yet."""
        with self._turn:
            return [*([] if self._is_note_told else self._tell_note()), *self._take_notes()]

    def close(self) -> None:
        """Later calls still work, as if without `watch`."""
        with self._opening:
            self._stop_indexer()
            with self._turn:
                self._index.close()
                self._built, self._is_serving = None, False

    def _observed(self, command: tuple[str, ...], launch: Launch, settings: Settings) -> Run:
        """Other calls go on while it runs, so it opens the index a second time."""
        from grepo_indexer.runs.commands.observing import observe
        from grepo_indexer.runs.commands.stored import keep_latest

        with closing(Index(self.repository)) as index:
            index.source_roots = settings.source_roots
            run = observe(index, command, launch)
        keep_latest(self.repository, run)
        return run

    def _fetched(self, request: Request) -> tuple[Request, list[str]]:
        """With a note, if the issue was a link. No text of several words is."""
        if len(request.issue.split(maxsplit=1)) == 1:
            from grepo.integrations.github.links import find_link

            if link := find_link(request.issue, self.repository):
                from grepo.integrations.github.fetching import fetch_issue

                issue = fetch_issue(link)
                return replace(request, issue=issue.text), [f"read {link}: {issue.title}"]
        return request, []

    def _pipeline(self, settings: Settings) -> Pipeline:
        from grepo_model.extras.own_models import OwnModels
        from grepo_model.pipeline import Pipeline

        self._index.source_roots = settings.source_roots
        if self._built is None or self._built.own.settings != settings:
            serves = self._is_serving
            own = OwnModels(
                self._index, settings, background=serves or self._detach, download=not serves
            )
            self._built = Pipeline(self._index, settings.model, adapted=True, own=own)
            self._put_off = {}
        return self._built

    def _pass_on(self, pipeline: Pipeline, commit: str | None) -> None:
        """Has the background do what the user's models have put off, for a revision or none."""
        if not pipeline.own.has_put_off:
            self._put_off.pop(bool(commit), None)
            return
        from grepo.background.models import models_task, start_detached

        task = models_task(self._index, pipeline.own.settings, commit, self._tests)
        if self._is_serving:
            self._put_off[bool(commit)] = task
        else:
            start_detached(self.repository.root, task)

    @cached_property
    def _history(self) -> History:
        """Not the pipeline's, so that `inspect` need not load the ranking."""
        from grepo_indexer.history import History

        return History(self._index)

    def _with_notes(self, reply: _Reply) -> _Reply:
        if (indexer := self._indexer) is not None:
            indexer.note_query(reply.commit)
        return replace(reply, notes=(*self._tell_note(), *reply.notes, *self._take_notes()))

    def _tell_note(self) -> list[str]:
        """What is searched, if that may be a surprise. Every reply says it."""
        self._is_note_told = True
        return [self.repository.note] if self.repository.note else []

    def _prepare(self, progress: Progress) -> None:
        pipeline = self._pipeline(self.settings().settings)
        pipeline.prepare(self._tests, progress)
        self._pass_on(pipeline, None)

    def _take_notes(self) -> list[str]:
        warnings = [self._warnings.popleft() for _ in range(len(self._warnings))]
        return list(dict.fromkeys([*self._index.take_notes(), *warnings]))

    def _run(self, action: Callable[[Progress], _T], progress: Progress) -> _T:
        with self._taking_turn(progress) as report:
            return self._index.recovering(lambda: action(report))

    @contextmanager
    def _querying(
        self,
        progress: Progress,
        unsaved: Mapping[str, str] | None,
        deadline: float | None,
        subject: str,
    ) -> Iterator[Progress]:
        limit, indexer = None if deadline is None else Deadline(deadline, subject), self._indexer
        with (
            indexer.giving_way() if indexer and limit else nullcontext(),
            self._taking_turn(progress) as report,
            self._index.asked_with(unsaved or {}, limit),
        ):
            yield report

    @contextmanager
    def _taking_turn(self, progress: Progress) -> Iterator[Progress]:
        """Others parse what the caller would have to, so their progress is the caller's."""

        def report(stage: str, done: int, total: int) -> None:
            self._stage = stage, done, total
            progress(stage, done, total)

        while not self._turn.acquire(timeout=_REPORT_SECONDS):
            if stage := self.stage:
                progress(*stage)
        try:
            yield report
        finally:
            self._stage = None
            self._turn.release()

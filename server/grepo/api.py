"""The public face of the engine."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Literal, Self

from grepo.operations.model_choice import check_model, model_path
from grepo_indexer.progress import silent
from grepo_indexer.runs.commands.launch import CONTRAST_SECONDS, TIME_LIMIT, split_command
from grepo_model.request import Request
from grepo_model.results import Localization

_Path = str | os.PathLike[str]


class Localizer:
    """Localizes issues in the repository around `repo`. Threads may share one.

    It keeps the index and the model in memory between calls, and sees edits by itself. With
    `watch`, it works as a server does until it is closed: it follows changes and indexes history
    in the background, and no call waits for that history.

    `model` is a file from `grepo-train export`, in place of the bundled one. A bad one raises
    InputError.

    `thorough`, `encoder`, `llm`, `llm_url`, `rerank` and `device` are the settings of those names,
    and count over the user's file and the environment. Without `watch`, a call waits for an
    encoder.
    """

    def __init__(
        self,
        repo: _Path = ".",
        *,
        model: _Path | None = None,
        watch: bool = False,
        thorough: bool | None = None,
        encoder: _Path | None = None,
        llm: _Path | None = None,
        llm_url: str | None = None,
        rerank: bool | None = None,
        device: Literal["auto", "cpu", "cuda"] | None = None,
    ) -> None:
        from grepo.engine import Engine
        from grepo_model.settings.sources import read_settings

        check_model(path := model_path(model))
        given = {
            "thorough": thorough,
            "encoder": encoder,
            "llm": llm,
            "llm_url": llm_url,
            "rerank": rerank,
            "device": device,
        }
        read_settings(None, given)  # A bad one raises now, as a bad model does.
        self._engine = Engine(repo, model=path, watch=watch, given=given)

    def localize(
        self,
        issue: str = "",
        top: int = 10,
        at: str | None = None,
        *,
        include_tests: bool = False,
        under: _Path | Iterable[_Path] = (),
        exclude: str | Iterable[str] = (),
        language: str | Iterable[str] = (),
        queries: str | Iterable[str] = (),
        entities: str | Iterable[str] = (),
        good: str | None = None,
        commits: bool | None = None,
        precise: bool = False,
        run: str | Sequence[str] | None = None,
        run_timeout: float = TIME_LIMIT,
        contrast: float = CONTRAST_SECONDS,
        progress: Callable[[str, int, int], None] | None = None,
    ) -> Localization:
        """The functions and text files that a fix for `issue` most likely changes, best first.

        Args:
            issue: The report's title and text, with any traceback. Or a GitHub issue's URL, or
                `#123`, which is fetched.
            top: How many results to give at most.
            at: A git revision to read, in place of the working tree.
            include_tests: Whether functions in test files may be results.
            under: Files or folders to search, relative to the repository's root or absolute.
            exclude: Globs of paths to leave out, as in `.gitignore`.
            language: Languages to search, by name or by suffix: `python`, `ts`, `sql`.
            queries: Search phrases to add to those drawn from the issue.
            entities: Names of functions, classes or files to add to those that the issue has.
            good: A git revision that did not have the bug. Functions changed since then rise.
            commits: Whether to read the suspects' diffs, for better commits and their hunks. By
                default that is done if `good` is given, or the issue reads like a regression.
            precise: Whether to follow the calls that Jedi has resolved, too.
            run: A failing test's or a script's command, to run and rank from. It runs without a
                shell: in the current folder if that is in the repository, or else at its root.
                `issue` may then be left out.
            run_timeout: The seconds after which that command is stopped, and ranked as a hang.
            contrast: The seconds for the passing tests nearest to those that fail. 0 runs none.
            progress: Called while indexing, with a stage's name, its steps done and its total.

        Raises:
            InputError: The arguments cannot be used, or the repository has no source code.
            GrepoError: Git or the index failed, or GitHub could not be read.
        """
        request = Request(
            issue,
            command=() if run is None else split_command(run),
            top=top,
            at=at,
            include_tests=include_tests,
            under=_strings(under),
            exclude=_strings(exclude),
            language=_strings(language),
            queries=_strings(queries),
            entities=_strings(entities),
            good=good,
            commits=commits,
            precise=precise,
        )
        launch = self._engine.launch(run_timeout, contrast) if request.command else None
        return self._engine.localize(request, progress or silent, launch=launch)

    def close(self) -> None:
        """Stops any watching, and closes the index. A later call opens the index again."""
        self._engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _strings(given: _Path | Iterable[_Path]) -> tuple[str, ...]:
    if isinstance(given, str | os.PathLike):
        return (os.fspath(given),)
    return tuple(os.fspath(item) for item in given)

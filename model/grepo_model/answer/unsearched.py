"""Notes on what the issue points at, and the search left out. Each says what to do."""

import os
import shlex
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from grepo_indexer.arrays import distinct
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.languages import Role, language_for, language_of, role_of, without_suffix
from grepo_indexer.languages.common.unparsed import Purpose, purpose_of
from grepo_indexer.terms import name_term, tokenize_each
from grepo_indexer.texts.files import TextFiles, text_role
from grepo_model.answer.text_files.mentions import meant, mentions_in
from grepo_model.issue.frames import Frame
from grepo_model.issue.reader import Part
from grepo_model.issue.rewriter import Query, Usage
from grepo_model.request import Request
from grepo_model.retrieval.corpus import Corpus
from grepo_model.retrieval.locating.reported_paths import installed_path, standard_path
from grepo_model.retrieval.selection import Selection
from grepo_model.signals.evidence import Evidence
from grepo_model.signals.mentions.tracebacks import Tracebacks

_CODE_LIKE = (Usage.QUOTED | Usage.CODE_LIKE | Usage.CALLED).value
_MOST_PATHS = 200
_MOST_TRACEBACKS = 10
_DEEPEST = 12
_MOST_NOTES = 3
_INCLUDE_TESTS = "turn on `include_tests` (`--include-tests`)"


_Note = tuple[str, str]  # The cause, and the text.


def unsearched_notes(evidence: Evidence, selection: Selection, *, has_failures: bool) -> list[str]:
    """One for each cause, the innermost frame's first."""
    finder = _Finder(evidence, selection)
    notes: dict[str, str] = {}
    for cause, note in (*finder.of_frames(), *finder.of_paths(has_failures), *finder.of_names()):
        notes.setdefault(cause, note)
    return [*list(notes.values())[:_MOST_NOTES], *_only_tests(evidence.corpus.snapshot, selection)]


def text_notes(files: TextFiles, query: Query, selection: Selection) -> list[str]:
    """Of the first text file that the issue surely names, and that cannot be a result."""
    notes = []
    for mention in mentions_in(query, files.listing.other_paths):
        path, purpose = mention.path, purpose_of(mention.path)
        is_sure = mention.namesakes == 1 and not mention.is_foreign
        is_lead = mention.part is not Part.CODE or mention.function
        if purpose is None or purpose > Purpose.TRANSLATION or not (is_sure and is_lead):
            continue
        why = selection.why_not(path)
        if path not in files.purposes and path in files.listing.untracked:
            why = why or "git does not track it: `git add` it"
        elif path not in files.purposes and (mention.has_folder or mention.part is Part.TITLE):
            why = why or f"it is taken for a test's: {_INCLUDE_TESTS}"
        if why and mention.part is not Part.HINT:
            notes.append(f"the issue names {path}, which was not searched, as {why}")
    unread = "indexing is not done: some text files are not read yet. Ask again later"
    return notes[:1] + [unread] * (not files.phrases.is_whole)


def skipped_note(snapshot: Snapshot, besides: Iterable[str] = ()) -> list[str]:
    """Of the files that cannot be parsed, and that none of those notes names."""
    named = " ".join(besides)
    skipped = [f"{path} ({why})" for path, why in snapshot.skipped.items() if path not in named]
    others = f", and {len(skipped) - 1} more" if len(skipped) > 1 else ""
    return [f"not searched: {first}{others}" for first in skipped[:1]]


def why_nothing(snapshot: Snapshot, selection: Selection, request: Request) -> str:
    """For a search that had no function to rank, and found no text file."""
    if only_tests := _only_tests(snapshot, selection):
        return only_tests[0]
    if request.language:
        return "nothing in that `language` matches the issue"
    if not any(map(selection.is_under, snapshot.listing.blobs)):
        return "the files that were searched share no words with the issue"
    if request.under or request.exclude:
        return "no functions are left after `under` and `exclude`"
    hint = "" if request.include_tests else " (tests are left out unless included)"
    return f"the files that were searched define no functions{hint}"


def paths_with(corpus: Corpus, name: str) -> Iterator[str]:
    """Those of the searched files that may have a folder or a file of this name."""
    (terms, files), paths = corpus.path_terms, corpus.snapshot.paths
    if len(wanted := tokenize_each([name])[0]):
        return (paths[file] for file in distinct(files[terms == wanted[0]]).tolist())
    return iter(paths if name else ())


def _only_tests(snapshot: Snapshot, selection: Selection) -> list[str]:
    for given, prefix in selection.prefixes.items() if not snapshot.unparsed else ():
        others = (path for path in snapshot.listing.other_paths if f"{path}/".startswith(prefix))
        texts = (path for path in others if selection.has_tests or text_role(path) is not Role.TEST)
        read = chain(snapshot.paths, snapshot.skipped, texts)
        if not any(f"{path}/".startswith(prefix) for path in read):
            return [f"there are only test files under {given}: {_INCLUDE_TESTS}"]
    return []


class _Finder:
    def __init__(self, evidence: Evidence, selection: Selection) -> None:
        self._evidence, self._selection = evidence, selection
        self._corpus, self._issue = evidence.corpus, evidence.query.issue
        self._snapshot = evidence.corpus.snapshot
        self._listing = self._snapshot.listing

    def of_frames(self) -> Iterator[_Note]:
        """From each innermost frame out to the first that was searched."""
        located, tracebacks = self._evidence.signal(Tracebacks).located, self._issue.tracebacks
        for frames in reversed(tracebacks[-_MOST_TRACEBACKS:]):
            for frame in reversed(frames[-_MOST_PATHS:]):
                if frame not in located:
                    yield from self._of_nested(frame.path, "a frame is in")
                elif self._is_searched(located[frame].path):
                    break
                elif not _is_failing_test(frame, located[frame].path):
                    yield from self._of_file(located[frame].path, "a frame is in")
        if tracebacks and (frame := tracebacks[-1][-1]) not in located:
            yield from self._of_dependency(frame.path)

    def of_paths(self, has_failures: bool) -> Iterator[_Note]:
        """A test file that is named beside other leads only shows the bug."""
        found = []
        for mention in self._issue.paths[:_MOST_PATHS]:
            if paths := meant(self._corpus.paths, mention.path):
                path = next(filter(self._is_searched, paths), paths[0])
                # The reporter's own start-up script is not the one in our tests' sample project.
                if role_of(path) is not Role.TEST or role_of(mention.path) is Role.TEST:
                    found.append(path)
            else:
                yield from self._of_nested(mention.path, "the issue names")
        has_leads = bool(self._issue.tracebacks) or any(map(self._is_searched, found))
        for path in found:
            is_titled = not has_failures and path.rpartition("/")[2] in self._issue.title
            if is_titled or not ((has_leads or has_failures) and role_of(path) is Role.TEST):
                yield from self._of_file(path, "the issue names")

    def of_names(self) -> Iterator[_Note]:
        """Those in the title that only one file defines."""
        suite = self._evidence.suite
        for entity in self._evidence.query.entities:
            name = entity.text.rpartition(".")[2]
            if not entity.counts[Part.TITLE] or not entity.usage & _CODE_LIKE:
                continue
            snapshot = self._snapshot
            is_test = any(language.is_test_name(name.lower()) for language in snapshot.languages)
            if suite and not is_test and not self._is_spelt(name):
                snapshot = suite.files.snapshot
            if len(paths := set(map(snapshot.path, snapshot.named.get(name, ())))) == 1:
                yield from self._of_file(paths.pop(), f"{name} is defined in")

    def _is_spelt(self, name: str) -> bool:
        return len(self._corpus.terms.find(np.array([name_term(name)], np.uint32))[0]) > 0

    def _is_searched(self, path: str) -> bool:
        return path in self._snapshot.file_numbers and self._selection.allows(path)

    def _of_file(self, path: str, lead: str) -> Iterator[_Note]:
        snapshot, start = self._snapshot, f"{lead} {path}, which was not searched"
        if path not in self._listing.blobs:
            add = shlex.join(["git", "sparse-checkout", "add", path.rpartition("/")[0] or path])
            yield "sparse", f"{start}, as the sparse checkout leaves it out: run `{add}`"
        elif path in snapshot.skipped:
            yield "skipped", f"{start} ({snapshot.skipped[path]}): read it yourself"
        elif why := self._selection.why_not(path):
            yield why, f"{start}, as {why}"
        elif path not in snapshot.file_numbers and role_of(path) is Role.TEST:
            yield "test", f"{start}, as it is taken for a test: {_INCLUDE_TESTS}"

    def _of_nested(self, path: str, lead: str) -> Iterator[_Note]:
        if standard_path(path):
            return
        for folder in self._listing.nested:
            repo = shlex.join(["--repo", folder])
            checkout = self._listing.root and self._listing.root / folder
            if not checkout or not os.path.exists(checkout / ".git"):
                if f"/{folder}/" in f"/{path}" and not installed_path(path):
                    update = shlex.join(["git", "submodule", "update", "--init", folder])
                    remedy = f"run `{update}`, and search" if checkout else "search"
                    start = f"{lead} {path.rpartition(f'{folder}/')[2]} of the submodule {folder}"
                    yield "nested", f"{start}, which was not searched: {remedy} it with `{repo}`"
            elif inside := _found_in(checkout, folder, path):
                start = f"{lead} {folder}/{inside}, which was not searched"
                why = f"as {folder} is a submodule or a repository of its own"
                yield "nested", f"{start}, {why}: search it with `{repo}`"

    def _of_dependency(self, path: str) -> Iterator[_Note]:
        installed = installed_path(path) or ""
        package = without_suffix(installed.partition("/")[0])
        is_ours = any(f"/{package}/" in f"/{ours}" for ours in paths_with(self._corpus, package))
        if package and (language := language_of(path.rpartition("/")[2])):
            is_ours = is_ours or bool(language.installed_from(path, self._snapshot.manifests))
        if package and not is_ours and not any(self._of_nested(path, "")):
            start = f"the innermost frame is in {installed}, a dependency that was not searched"
            yield "dependency", f"{start}: if the fault is there, give its source as `--repo`"


def _found_in(checkout: Path, folder: str, path: str) -> str | None:
    """The file of another repository that `path` is, by the folder's name or its import path."""
    _, found, after = f"/{path}".rpartition(f"/{folder.rpartition('/')[2]}/")
    names = (installed_path(path) or path).split("/")[-_DEEPEST:]
    endings = ["/".join(names[start:]) for start in range(len(names) - 1)]
    for ending in [after] * bool(found) + endings[: 1 if installed_path(path) else None]:
        for inside in (ending, f"src/{ending}"):
            is_inside = not inside.startswith("/") and ".." not in inside.split("/")
            if is_inside and os.path.isfile(checkout / inside):
                return inside
    return None


def _is_failing_test(frame: Frame, path: str) -> bool:
    """Its frame shows the bug, and is seldom the fault."""
    name = (frame.function or "").rpartition(".")[2]
    is_nameless = not name or name.startswith("<")
    return role_of(path) is Role.TEST and (is_nameless or language_for(path).is_test_name(name))

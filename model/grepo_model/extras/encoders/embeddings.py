"""The vectors of a snapshot's functions: which are stored, and making the rest."""

import math
import random
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

import numpy as np
from pathspec import GitIgnoreSpec

from grepo_indexer.arrays import Ints
from grepo_indexer.graph.snapshot import Snapshot
from grepo_indexer.index import Index
from grepo_indexer.languages import Role
from grepo_indexer.languages.parsed import Kind
from grepo_indexer.progress import EMBEDDING_STAGE, Progress, silent
from grepo_indexer.storage.pruning import PARSER
from grepo_model.extras.encoders.encoder import Encoder, Vectors
from grepo_model.extras.encoders.store import StoreLostError, VectorStore, key_of
from grepo_model.extras.encoders.texts import TEXT_FORMAT, function_text

# What a caller that cannot wait still does itself: about what a save or a small pull changes.
_FEW_FILES = 100
_FEW_TEXTS = 128
_FEW_SECONDS = 3.0
_BULK = 500  # Fewer texts are done before CUDA has started.
_FILES_PER_READ = 200


@dataclass(frozen=True, slots=True)
class Embedded:
    nodes: Ints  # The functions that are to have a vector.
    vectors: Vectors | None  # Of each of them; or None, until every one has.
    done: int  # How many have.
    added: int = 0  # The texts that this call embedded.


class Embeddings:
    """Files that `exclude` matches have none."""

    def __init__(self, index: Index, encoder: Encoder, exclude: Sequence[str] = ()) -> None:
        self._index, self._encoder = index, encoder
        self._excluded = GitIgnoreSpec.from_lines(exclude)
        self.store = VectorStore(index.repository.index_folder(), encoder.identity)

    def cover(
        self, snapshot: Snapshot, progress: Progress = silent, *, wait: bool = True
    ) -> Embedded:
        """Embeds what is missing. Unless it may `wait`, it does so only if that is little."""
        with suppress(StoreLostError):
            return self._cover(snapshot, progress, wait)
        return self._cover(snapshot, progress, wait)

    def of_texts(
        self, code: Sequence[str], queries: Sequence[str], progress: Progress, until: float
    ) -> Vectors | None:
        """Of a few functions, and then of the queries. None if `time.monotonic` passes `until`."""
        with suppress(StoreLostError):
            return self._of_texts(code, queries, progress, until)
        return self._of_texts(code, queries, progress, until)

    def survey(self, snapshot: Snapshot) -> tuple[int, int]:
        """How many functions have a vector, and how many should, outside the tests."""
        functions = self._functions(snapshot)
        functions = {f: it for f, it in functions.items() if snapshot.roles[it[0]] != Role.TEST}
        _, texts, vectors = self._stored(snapshot, functions)
        return _count(texts, vectors), sum(map(len, functions.values()))

    def prune(self, snapshot: Snapshot) -> None:
        self.store.prune([_file_key(snapshot, file) for file in range(len(snapshot.paths))])

    def _cover(self, snapshot: Snapshot, progress: Progress, wait: bool) -> Embedded:
        deadline = time.monotonic() + _FEW_SECONDS
        functions = self._functions(snapshot)
        nodes = np.fromiter(chain.from_iterable(functions.values()), np.int64)
        keys, texts, vectors = self._stored(snapshot, functions)
        lacking = [
            file
            for file in functions
            if file not in texts or not all(text in vectors for text in texts[file])
        ]
        if not wait and len(lacking) > _FEW_FILES:
            return Embedded(nodes, None, _count(texts, vectors))
        added = 0
        if lacking:
            read, new, lasting = self._read(snapshot, {file: functions[file] for file in lacking})
            texts |= read
            vectors |= self.store.vectors(list(new.keys() - vectors.keys()))
            todo = {key: text for key, text in new.items() if key not in vectors}
            self.store.add({}, {keys[file]: read[file] for file in lasting})
            if not wait and len(todo) > _FEW_TEXTS:
                return Embedded(nodes, None, _count(texts, vectors))
            vectors |= self._embed(todo, progress, math.inf if wait else deadline)
            if not vectors.keys() >= todo.keys():
                return Embedded(nodes, None, _count(texts, vectors))
            added = len(todo)
        found = self._stacked(vectors, [text for file in functions for text in texts[file]])
        return Embedded(nodes, found, len(nodes), added)

    def _of_texts(
        self, code: Sequence[str], queries: Sequence[str], progress: Progress, until: float
    ) -> Vectors | None:
        code_keys, query_keys = list(map(key_of, code)), [key_of("query", it) for it in queries]
        keys = [*code_keys, *query_keys]
        # Listed as a file's functions are, they are kept for a month after their last use.
        self.store.add({}, {key: [key] for key in keys})
        vectors = self.store.vectors(keys)
        new_code, new_queries = (
            {key: text for key, text in zip(*pairs, strict=True) if key not in vectors}
            for pairs in ((code_keys, code), (query_keys, queries))
        )
        if (new_code or new_queries) and time.monotonic() < until:
            if new_queries:
                made = self._encoder.embed_queries(list(new_queries.values()))
                vectors |= self._kept(list(new_queries), made)
            if new_code:
                vectors |= self._embed(new_code, progress, until)
            self.store.prune(())
        return self._stacked(vectors, keys) if vectors.keys() >= set(keys) else None

    def _kept(self, keys: Sequence[int], made: Vectors) -> dict[int, bytes]:
        rows = dict(zip(keys, map(np.ndarray.tobytes, made.astype("<f2")), strict=True))
        self.store.add(rows, {})
        return rows

    def _stacked(self, vectors: Mapping[int, bytes], keys: Sequence[int]) -> Vectors:
        found = [vectors[key] for key in keys]
        if len(set(map(len, found))) > 1:
            raise self.store.discard()
        flat = np.frombuffer(b"".join(found), "<f2").astype(np.float32)
        return flat.reshape(len(found), -1 if found else 0)

    def _embed(self, texts: dict[int, str], progress: Progress, until: float) -> dict[int, bytes]:
        """In a random order, so that processes which do this at once share the work."""
        keys, step = random.Random().sample(list(texts), len(texts)), self._encoder.step
        vectors: dict[int, bytes] = {}
        for start in range(0, len(keys), step):
            progress(EMBEDDING_STAGE, start, len(keys))
            vectors |= self.store.vectors(keys[start : start + step])
            if some := [key for key in keys[start : start + step] if key not in vectors]:
                made = self._encoder.embed_code([texts[k] for k in some], bulk=len(keys) > _BULK)
                vectors |= self._kept(some, made)
            if time.monotonic() > until:
                break
        progress(EMBEDDING_STAGE, len(vectors), len(keys))
        return vectors

    def _functions(self, snapshot: Snapshot) -> dict[int, list[int]]:
        """By file."""
        functions: dict[int, list[int]] = {}
        nodes = np.flatnonzero(snapshot.kinds == Kind.FUNCTION)
        for file, node in zip(snapshot.file_of[nodes].tolist(), nodes.tolist(), strict=True):
            functions.setdefault(file, []).append(node)
        if not self._excluded.patterns:
            return functions
        is_excluded = self._excluded.match_file
        return {file: it for file, it in functions.items() if not is_excluded(snapshot.paths[file])}

    def _stored(
        self, snapshot: Snapshot, functions: dict[int, list[int]]
    ) -> tuple[dict[int, int], dict[int, list[int]], dict[int, bytes]]:
        """Each file's key; its texts' keys, if it was read before; and their vectors."""
        keys = {file: _file_key(snapshot, file) for file in functions}
        rows = self.store.texts_of(list(keys.values()))
        texts = {
            file: rows[key]
            for file, key in keys.items()
            if len(rows.get(key, ())) == len(functions[file])
        }
        return keys, texts, self.store.vectors(list(set(chain.from_iterable(texts.values()))))

    def _read(
        self, snapshot: Snapshot, functions: dict[int, list[int]]
    ) -> tuple[dict[int, list[int]], dict[int, str], list[int]]:
        """The keys of each file's texts, those texts, and the files that were still as listed."""
        keys: dict[int, list[int]] = {}
        texts: dict[int, str] = {}
        lasting = []
        files, length = list(functions), self._encoder.length
        for start in range(0, len(files), _FILES_PER_READ):
            paths = {snapshot.paths[file]: file for file in files[start : start + _FILES_PER_READ]}
            sources = self._index.sources(snapshot, paths)
            now = self._index.lister.listing(None) if snapshot.listing.in_worktree else None
            for path, file in paths.items():
                parsed, lines = snapshot.files[file], sources.get(path, "").split("\n")
                was_decoded = parsed.is_decoded
                own = [function_text(snapshot, node, lines, length) for node in functions[file]]
                if not was_decoded:
                    parsed.shrink()
                keys[file] = list(map(key_of, own))
                texts.update(zip(keys[file], own, strict=True))
                blob = snapshot.listing.blobs[path]
                if path in sources and (now is None or now.blobs.get(path) == blob):
                    lasting.append(file)
        return keys, texts, lasting


def _file_key(snapshot: Snapshot, file: int) -> int:
    path = snapshot.paths[file]
    return key_of(str(TEXT_FORMAT), PARSER, path, snapshot.listing.blobs[path])


def _count(texts: dict[int, list[int]], vectors: dict[int, bytes]) -> int:
    return sum(text in vectors for listed in texts.values() for text in listed)

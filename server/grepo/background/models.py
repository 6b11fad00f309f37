"""The work that a user's own models need done ahead: downloads, and embeddings."""

import json
import os
import subprocess
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from grepo.background.tasks import WORKER, Task, version_of
from grepo_indexer.index import Index
from grepo_indexer.progress import Progress
from grepo_model.settings.values import Settings


def prepare_models(
    index: Index, settings: Settings, progress: Progress, at: str | None = None, tests: bool = False
) -> int:
    """Returns how many functions it had to embed."""
    added = 0
    if settings.encoder:
        from grepo_model.extras.encoders.embeddings import Embeddings
        from grepo_model.extras.encoders.loading import load_encoder

        encoder = load_encoder(settings)
        if settings.thorough:  # Each query embeds its own few, but damage should show now.
            encoder.embed_queries(["check"])
        else:
            embeddings = Embeddings(index, encoder, settings.exclude)
            snapshot = index.snapshot(at, tests=tests, progress=progress)
            added = embeddings.cover(snapshot, progress).added
            if at is None:
                embeddings.prune(index.with_tests(snapshot, progress))
    if settings.llm and not settings.llm_url:
        from grepo_model.extras.gguf_file import find_gguf

        find_gguf(settings.llm, "LLM", download=True)
    return added


def models_task(index: Index, settings: Settings, at: str | None, tests: bool) -> Task:
    """Any user can read a process's arguments, so they say nothing of an endpoint or its key."""
    given = {
        name: value
        for name, value in asdict(settings).items()
        if name.startswith("encoder") or name in ("thorough", "device", "exclude")
    }
    given["llm"] = None if settings.llm_url else settings.llm
    version = version_of(index.lister.current) if at is None else None
    return Task("models", json.dumps({"settings": given, "at": at, "tests": tests}), version)


def start_detached(root: Path, task: Task) -> None:
    """For a command that ends at once. If this fails, `grepo index` is still there."""
    with suppress(OSError):
        worker = subprocess.Popen(
            [*WORKER, os.fspath(root), "detached", task.argument],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        worker.returncode = 0  # Nobody is to wait for it, or to warn that it still runs.

"""Parsing many files, in several processes if that is sooner."""

from collections.abc import Generator, Iterable
from contextlib import closing
from itertools import islice

from grepo_indexer.languages import Language, all_languages
from grepo_indexer.languages.parsed import ParsedFile, ParseKey
from grepo_indexer.workers import cores, in_workers

_FILES_PER_WORKER = 100  # Fewer are parsed sooner than a worker starts.
_MOST_WORKERS = 8
# A worker idles until its thread gets the interpreter's lock, which can take longer than a file.
_FILES_PER_REQUEST = 8


def parse_all(
    sources: Iterable[tuple[ParseKey, bytes]], count: int, jobs: int | None
) -> Generator[tuple[ParseKey, ParsedFile], None, None]:
    """Parses about `count` files as they are saved, in order, reading only a little ahead."""
    workers = min(jobs or cores(), _MOST_WORKERS, count // _FILES_PER_WORKER)
    if workers < 2:
        for (blob, language), data in sources:
            yield (blob, language), language.parse(language.normalize(data))
        return
    languages = _by_tag()
    unread = ((blob, language.tag, data) for (blob, language), data in sources)
    batches = iter(lambda: list(islice(unread, _FILES_PER_REQUEST)), [])
    with closing(in_workers(_parse_batch, batches, workers)) as replies:
        for reply in replies:
            yield from (((blob, languages[tag]), parsed) for blob, tag, parsed in reply)


def _by_tag() -> dict[str, Language]:
    return {language.tag: language for language in all_languages()}


def _parse_batch(batch: list[tuple[str, str, bytes]]) -> list[tuple[str, str, ParsedFile]]:
    languages = _by_tag()
    return [
        (blob, tag, languages[tag].parse(languages[tag].normalize(data)))
        for blob, tag, data in batch
    ]

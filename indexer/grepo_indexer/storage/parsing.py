"""Parsing many files, in several processes if that is sooner."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing

from grepo_indexer.languages import Language, all_languages
from grepo_indexer.languages.parsed import ParsedFile, ParseKey
from grepo_indexer.workers import cores, in_workers

_FILES_PER_WORKER = 100  # Fewer are parsed sooner than a worker starts.
_MOST_WORKERS = 8
# A worker idles until its thread gets the interpreter's lock, which can take longer than a file.
_BYTES_PER_REQUEST = 64 << 10
_LEAST_BYTES = 1 << 10  # That a file counts for.
_Unread = tuple[str, str, bytes]  # A blob, its language's tag, and its content.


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
    with closing(in_workers(_parse_batch, _batches(unread), workers)) as replies:
        for reply in replies:
            yield from (((blob, languages[tag]), parsed) for blob, tag, parsed in reply)


def _by_tag() -> dict[str, Language]:
    return {language.tag: language for language in all_languages()}


def _batches(files: Iterable[_Unread]) -> Iterator[list[_Unread]]:
    batch, size = [], 0
    for file in files:
        batch.append(file)
        if (size := size + max(len(file[2]), _LEAST_BYTES)) >= _BYTES_PER_REQUEST:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _parse_batch(batch: list[_Unread]) -> list[tuple[str, str, ParsedFile]]:
    languages = _by_tag()
    return [
        (blob, tag, languages[tag].parse(languages[tag].normalize(data)))
        for blob, tag, data in batch
    ]

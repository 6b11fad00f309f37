"""What to parse first, when there may not be time for everything."""

import re
import time
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from grepo_indexer.languages import language_for

LEAST_FILES = 100  # So many are parsed even when the time is up.
_LEAST_SKIM_SECONDS = 2.0
_WORD = re.compile(r"\w+")


@dataclass(frozen=True, slots=True)
class Deadline:
    deadline: float  # By `time.monotonic`.
    subject: str  # Any text. Files that have its words in their path, or define them, are urgent.

    def is_over(self, files_parsed: int) -> bool:
        return files_parsed >= LEAST_FILES and time.monotonic() >= self.deadline

    def order(self, paths: Iterable[str], contents: Iterable[tuple[str, bytes]]) -> list[str]:
        """The most urgent first. Skimming `contents` takes at most half of the time left."""
        words = {word.encode(errors="replace") for word in _WORD.findall(self.subject)}
        shared = {
            path: words & {part.encode(errors="replace") for part in _WORD.findall(path)}
            for path in paths
        }
        now = time.monotonic()
        stop = now + max((self.deadline - now) / 2, _LEAST_SKIM_SECONDS)
        for path, data in contents:
            shared[path] |= words.intersection(language_for(path).skim(data))
            if time.monotonic() >= stop:
                break
        files_with = Counter(word for found in shared.values() for word in found)
        return sorted(shared, key=lambda path: -sum(1 / files_with[word] for word in shared[path]))

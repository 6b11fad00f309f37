"""An issue as numbered blocks, and texts cut to fit a model's context."""

from collections.abc import Callable, Sequence
from itertools import groupby

from grepo_model.issue.reader import Issue, Part

_MOST_BLOCKS = 16
_LONGEST_TOKEN = 8  # Characters, on average; so that a megabyte of log is never tokenized.
_GAP = " […] "


def blocks_of(issue: Issue) -> list[list[int]]:
    """Positions in its lines. Prose is split by line; code or a traceback stays whole."""
    parts = [Part.TRACE if line.part is Part.ERROR else line.part for line in issue.lines]
    runs = [(part, list(run)) for part, run in groupby(range(len(parts)), parts.__getitem__)]
    blocks = [
        it for part, run in runs for it in ([[n] for n in run] if part is Part.PROSE else [run])
    ]
    if len(blocks) <= _MOST_BLOCKS:
        return blocks
    title, rest = blocks[0], blocks[1:]
    size = -(-len(rest) // (_MOST_BLOCKS - 1))
    joined = (rest[start : start + size] for start in range(0, len(rest), size))
    return [title, *([line for block in some for line in block] for some in joined)]


def block_texts(issue: Issue) -> list[str]:
    texts = ["\n".join(issue.lines[n].text for n in block) for block in blocks_of(issue)]
    return texts or [issue.text]


def fitted(texts: Sequence[str], tokens: int, count: Callable[[str], int]) -> list[str]:
    """Only the longest are cut, each in its middle: a log's start and its end say the most."""
    room = min(sum(map(len, texts)), tokens * _LONGEST_TOKEN)
    while True:
        longest = _level(sorted(map(len, texts)), room)
        cut = [_without_middle(text, longest) for text in texts]
        if (used := count("\n".join(cut))) <= tokens or room <= 0:
            return cut
        room = int(room * min(tokens / used, 0.95))


def _level(lengths: list[int], room: int) -> int:
    """The length to cut to, so that all fit in `room`."""
    for position, length in enumerate(lengths):
        if length * (left := len(lengths) - position) > room:
            return room // left
        room -= length
    return max(lengths, default=0)


def _without_middle(text: str, longest: int) -> str:
    if len(text) <= longest:
        return text
    half = (longest - len(_GAP)) // 2
    return f"{text[:half]}{_GAP}{text[-half:]}" if half > 0 else text[: max(longest, 0)]

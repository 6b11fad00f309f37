"""Where a process was when it died, or would not answer, from what faulthandler wrote."""

import os
import re
from pathlib import Path

from grepo_indexer.runs.commands.run import Frame, Site

# Current thread 0x7f3c (most recent call first):
#   File "/home/me/pkg/io.py", line 12 in read
_DUMP = re.compile(r'^(?:Current thread|Stack).*\n((?:  (?:Garbage-|File ").*\n?)+)', re.MULTILINE)
_FRAME = re.compile(r'  File "(.*)", line (\d+) in (.*)')


def dumped_stacks(text: str, root: Path, sites: list[Site]) -> list[list[Frame]]:
    """In the order of the text, each from its first frame in the repository inwards."""
    stacks = []
    for dump in _DUMP.findall(text):
        frames: list[Frame] = []
        for file, line, name in reversed(_FRAME.findall(dump)):
            real = Path(os.path.realpath(file))
            path = real.relative_to(root).as_posix() if real.is_relative_to(root) else file
            starts = [
                (site.line, number)
                for number, site in enumerate(sites)
                if (site.path, site.name) == (path, name) and site.line <= int(line)
            ]
            if starts or frames:
                frames.append(Frame(path, int(line), name, "", max(starts, default=(0, -1))[1]))
        stacks += [frames] if frames else []
    return stacks

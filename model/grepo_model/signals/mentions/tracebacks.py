"""The functions that a traceback passes through."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import ClassVar

from grepo_indexer.languages.parsed import Kind
from grepo_model.issue.frames import Frame
from grepo_model.results import Reason
from grepo_model.retrieval.columns import Columns
from grepo_model.retrieval.locating.frame_locations import locate_frames
from grepo_model.signals.base import Earlier, Signal

_CALLED = re.compile(r"(\w++)\(")


class Tracebacks(Signal):
    FEATURES = (
        "frame",
        "frame_innermost",
        "frame_nearness",
        "frame_outermost",
        "frame_raised_here",
        "frame_in_first_traceback",
        "frame_in_last_traceback",
        "frame_file",
        "frame_class",
        "frame_callee",
    )
    PRIOR_WEIGHTS: ClassVar = {
        "frame": 0.5,
        "frame_innermost": 0.8,
        "frame_nearness": 0.8,
        "frame_raised_here": 0.8,
        "frame_file": 0.6,
    }

    def weigh(self, earlier: Earlier) -> Columns:
        columns = self.zeros()
        self._frames: dict[int, tuple[int, Frame]] = {}  # The nearest to the error, and how near.
        tracebacks = self.query.issue.tracebacks
        self.located = located = locate_frames(self.corpus, self.context.sources, tracebacks)
        for number, frames in enumerate(tracebacks):
            ours = [
                (node, replace(frame, line=None) if located[frame].is_built else frame, distance)
                for distance, frame in enumerate(reversed(frames))
                if frame in located and (node := located[frame].node) is not None
            ]
            inside = next((n for n, frame in enumerate(reversed(frames)) if frame in located), None)
            for depth, (node, frame, distance) in enumerate(ours):
                if node not in self._frames or depth < self._frames[node][0]:
                    self._frames[node] = (depth, frame)
                self.note(node, -depth, _reason(frame, distance, innermost_here=distance == inside))
                columns.raise_to("frame_outermost", node, depth == len(ours) - 1)
                columns.raise_to("frame_raised_here", node, distance == 0)
                columns.raise_to("frame_in_first_traceback", node, number == 0)
                columns.raise_to("frame_in_last_traceback", node, number == len(tracebacks) - 1)
        for node, (depth, frame) in self._frames.items():
            self._mark(columns, node, frame, nearness=1 / (1 + depth))
            columns.raise_to("frame_innermost", node, depth == 0)
        self.assured.update(self._frames)
        columns.inherit("frame_file", "frame_file", self.corpus.own_modules)
        columns.inherit("frame_class", "frame_class", self.snapshot.parents)
        return columns

    def _mark(self, columns: Columns, node: int, frame: Frame, nearness: float) -> None:
        snapshot = self.snapshot
        columns.raise_to("frame", node, 1)
        columns.raise_to("frame_nearness", node, nearness)
        columns.raise_to("frame_file", snapshot.modules[snapshot.file_of[node]], nearness)
        if snapshot.kinds[snapshot.parents[node]] == Kind.CLASS:
            columns.raise_to("frame_class", snapshot.parents[node], nearness)
        called = _CALLED.findall(frame.code)
        for callee in self.corpus.edges.links(node).calls if called else ():
            if not set(called).isdisjoint(snapshot.names[callee].split(".")):
                columns.raise_to("frame_callee", callee, nearness)

    def reason(self, node: int) -> Reason | None:
        """A report may be of another version, where the frame's code stood on another line."""
        reason = super().reason(node)
        if reason and (reported := self._frames[node][1].line):
            here = self.focus_lines(node, self.context.sources.of_node(node))
            if here and here != [reported]:
                return replace(reason, text=f"{reason.text} (line {here[0]} here)")
        return reason

    def focus_lines(self, node: int, lines: Mapping[int, str]) -> list[int]:
        if node not in self._frames:
            return []
        frame = self._frames[node][1]
        reported = frame.line or 0
        same = [
            number for number, line in lines.items() if frame.code and line.strip() == frame.code
        ]
        if same:
            return [min(same, key=lambda number: abs(number - reported))]
        return [reported] if reported in lines else []


def _reason(frame: Frame, distance: int, innermost_here: bool) -> Reason:
    if not distance:
        text = "innermost frame"
    elif innermost_here:
        text = "innermost frame in this repository"
    else:
        text = f"{distance} {'frame' if distance == 1 else 'frames'} above the innermost"
    return Reason("traceback", f"{text}, line {frame.line}" if frame.line else text)

"""Which calls stand out by their order, and by the values that they handled."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from ..detail import Call
from ..values import NOTHING, TEXT, Key, differences, is_common, is_object, key_of

_MOST_VALUES = 12
_MOST_TEXTS = 5000
_SHORTEST_QUOTED = 3


class Blame:
    """A mark lists functions, the most marked first, each with the line that it was on."""

    def __init__(self, calls: list[Call], failed: list[Call], late: set[int]) -> None:
        """`calls` ended before the failure, in that order, and `failed` were running.

        `late` has the ids of the steps that led to the failure.
        """
        self._calls, self._failed, self._late = calls, failed, late
        self._children: dict[int, list[Call]] = defaultdict(list)
        self._returning: dict[Key, list[Call]] = defaultdict(list)
        self._built: dict[Key, Call] = {}  # By its latest `__init__`: an id may be used again.
        for call in calls:
            self._children[id(call.parent)].append(call)
            if call.function.code.co_name == "__init__":
                self._built.update(dict.fromkeys(call.parts, call))
            elif call.value:
                for key in {call.value, *call.parts}:
                    self._returning[key].append(call)
        self.marks: dict[str, dict[int, int]] = defaultdict(dict)
        self.links: dict[str, set[tuple[int, int]]] = defaultdict(set)

    def by_order(self) -> None:
        self._mark("returned", reversed(self._calls))
        into = [self._children[id(call)] for call in reversed(self._failed)]
        self._mark("returned_to_failure", (call for calls in into for call in reversed(calls)))
        self._mark("failure_inside", self._inside(reversed(self._failed)))
        for failed, calls in zip(reversed(self._failed), into):
            self._mark("on_failing_line", (it for it in reversed(calls) if it.at == failed.line))
            while calls:
                self._mark("last_callee", calls[-1:])
                calls = self._children[id(calls[-1])]
        thrown = [call for call in reversed(self._calls) if call.has_thrown]
        self._mark("swallowed", (call for call in thrown if call.value))
        self._mark("raised_unheard", (call for call in thrown if call.is_thrower))
        for calls in self._children.values():
            late = [call for call in calls if id(call.step) in self._late]
            self._link("before", zip(late, late[1:]))

    def by_results(self) -> None:
        """What the test got from the project, whether it is known to be wrong or not."""
        results = [
            call
            for call in reversed(self._calls)
            if id(call.step) in self._late and call.parent and call.parent.function.is_driver
        ]
        self._mark("called_by_test", results)
        for call in results[:_MOST_VALUES]:
            if call.value and call.value != NOTHING:
                self._follow("result", call, call.value)

    def by_comparison(self, one: Any, other: Any, literals: set[int]) -> None:
        """Either may be the expected one. `literals` are the ids of the test's constants."""
        sides = [
            [*islice(differences(*pair), _MOST_VALUES), pair]
            for pair in ((one, other), (other, one))
        ]
        made = [self._made(side, literals) for side in sides]
        for actual, expected in sides[made[1] > made[0]]:
            wrong, right = key_of(actual), key_of(expected)
            self._trace("wrong", wrong)
            if not is_common(right) and not is_object(right):
                calls = self._returning.get(right, [])
                self._mark("right_returned", calls)
                self._mark("right_lost", (it.parent for it in reversed(calls) if it.parent))
                self._mark("right_held", self._holding(right, "given", "held"))
            if wrong[0] == right[0] == TEXT:
                self._by_pieces(wrong[1], right[1])

    def by_variables(self, values: Iterable[Any]) -> None:
        """Those of the statement that raised."""
        for value in islice(values, _MOST_VALUES):
            self._trace("used", key_of(value))

    def by_message(self, message: str) -> None:
        if "None" in message:
            for failed in reversed(self._failed):
                for call in reversed(self._children[id(failed)]):
                    if call.value == NOTHING and call.function.code.co_name != "__init__":
                        self._follow("none", call, NOTHING)
        for text in self._texts():
            if len(text) >= _SHORTEST_QUOTED and (f"'{text}'" in message or text == message):
                self._trace("quoted", (TEXT, text))

    def _made(self, pairs: list[tuple[Any, Any]], literals: set[int]) -> int:
        """How much speaks for the first of each pair being the project's work."""
        keys = [key_of(value) for value, _ in pairs if id(value) not in literals]
        known = [key in self._returning or key in self._built for key in keys]
        return (2 * sum(known) + len(keys)) * 100 // max(len(pairs), 1)

    def _trace(self, name: str, key: Key) -> None:
        calls = self._returning.get(key, [])
        if is_common(key):  # Only its way into the failure says anything.
            calls = [it for it in calls if it.parent in self._failed and id(it.step) in self._late]
        elif built := self._built.get(key):
            calls = [call for call in calls if call.end > built.start]
            self._mark(f"{name}_built", filter(None, (built, built.parent)))
        if calls:
            self._follow(name, calls[-1], key)
        if not is_common(key):
            self._mark(f"{name}_ever", calls)
            if not is_object(key):
                self._mark(f"{name}_held", self._holding(key, "held"))
                self._mark(f"{name}_given", self._holding(key, "given"))

    def _follow(self, name: str, call: Call, key: Key) -> None:
        """Down the calls that handed the value on, to the one that first returned it."""
        chain = [call]
        while True:
            children = self._children[id(chain[-1])][-1 if is_common(key) else 0 :]
            inner = [child for child in children if key == child.value or key in child.parts]
            if not inner:
                break
            chain.append(inner[-1])
        ours = [link for link in chain if not link.function.is_driver]
        self._mark(f"{name}_origin", ours[-1:])
        self._mark(f"{name}_maker", [link for link in ours if not link.is_echo][-1:])
        self._mark(f"{name}_passed", reversed(chain))
        self._link("hands", zip(chain[1:], chain))
        self._mark(f"{name}_inside", self._inside(reversed(chain)))

    def _inside(self, calls: Iterable[Call]) -> Iterator[Call]:
        """What each one called, level by level."""
        seen: set[int] = set()
        for call in calls:
            level = [call]
            while level := [it for it in level if id(it) not in seen]:
                seen.update(map(id, level))
                level = [child for it in level for child in reversed(self._children[id(it)])]
                yield from level

    def _by_pieces(self, actual: str, expected: str) -> None:
        """A printer builds its text from the parts that its callees return."""
        texts = [text for text in self._texts() if text.strip() and text in actual]
        wrong = [it for text in texts if text not in expected for it in self._returning[TEXT, text]]
        wrong.sort(key=lambda call: call.end)
        above = {id(call.parent) for call in wrong}
        self._mark("piece_origin", (call for call in wrong if id(call) not in above))
        self._mark("piece_passed", wrong)
        self._link("hands", ((call, call.parent) for call in wrong if call.parent))
        right = (text for text in texts if text in expected)
        self._mark("piece_right", (call for text in right for call in self._returning[TEXT, text]))

    def _texts(self) -> list[str]:
        return [key[1] for key in self._returning if key[0] == TEXT][-_MOST_TEXTS:]

    def _holding(self, key: Key, *fields: str) -> Iterator[Call]:
        return (it for it in self._calls for field in fields if key[1] in getattr(it, field))

    def _mark(self, name: str, calls: Iterable[Call]) -> None:
        for call in calls:
            if not call.function.is_driver:
                self.marks[name].setdefault(call.function.number, call.line)

    def _link(self, name: str, pairs: Iterable[tuple[Call, Call]]) -> None:
        self.links[name].update((one.function.number, to.function.number) for one, to in pairs)

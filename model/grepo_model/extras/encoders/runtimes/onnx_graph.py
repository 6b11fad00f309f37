"""Writing an ONNX model. The package `onnx` would add itself and protobuf to every install.

The numbers of fields and types are those of onnx.proto.
"""

import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

FLOAT, INT32, INT64, BFLOAT16 = 1, 6, 7, 16
_TYPES = {"float32": FLOAT, "int8": 3, "int32": INT32, "int64": INT64, "float16": 10}
_TYPES["uint16"] = BFLOAT16  # NumPy has no such type, so these are its bits.
_IR_VERSION = 8
_OPERATOR_SETS = {"": 17, "com.microsoft": 1}

Value = str | NDArray[Any]  # The name of an input or of a result, or a constant.
Attribute = int | float | list[int]


class Graph:
    """Operators, in the order in which they run."""

    def __init__(self) -> None:
        self._fields: list[bytes] = []

    def input(self, name: str, element: int) -> str:
        self._fields.append(_field(11, _declaration(name, element)))
        return name

    def constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self._fields)}"
        shape = b"".join(_field(1, size) for size in array.shape)
        head = shape + _field(2, _TYPES[array.dtype.name]) + _field(8, name)
        self._fields.append(_field(5, head + _field(9, array.tobytes())))
        return name

    def apply(self, operator: str, *inputs: Value, **attributes: Attribute) -> str:
        """`operator` may have its domain, as in `com.microsoft.Gelu`. "" leaves an input out."""
        return self._node(operator, inputs, 1, attributes)[0]

    def split(self, value: str, parts: int) -> list[str]:
        """Along the last axis."""
        return self._node("Split", [value], parts, {"axis": -1})

    def model(self, name: str, output: str) -> bytes:
        """With that result as its one output, under the name."""
        last = _field(1, _field(1, output) + _field(2, name) + _field(4, "Identity"))
        fields = [*self._fields, last, _field(2, name), _field(12, _declaration(name, FLOAT))]
        sets = [_field(8, _field(1, it) + _field(2, n)) for it, n in _OPERATOR_SETS.items()]
        graph = _varint(7 << 3 | 2) + _varint(sum(map(len, fields)))
        return b"".join([_field(1, _IR_VERSION), *sets, graph, *fields])

    def _node(
        self, operator: str, inputs: Sequence[Value], count: int, attributes: dict[str, Attribute]
    ) -> list[str]:
        names = [it if isinstance(it, str) else self.constant(np.asarray(it)) for it in inputs]
        results = [f"result{len(self._fields)}.{number}" for number in range(count)]
        domain, _, kind = operator.rpartition(".")
        fields = [*(_field(1, it) for it in names), *(_field(2, it) for it in results)]
        fields += [_field(5, _attribute(name, value)) for name, value in attributes.items()]
        self._fields.append(_field(1, b"".join([*fields, _field(4, kind), _field(7, domain)])))
        return results


def _declaration(name: str, element: int) -> bytes:
    return _field(1, name) + _field(2, _field(1, _field(1, element)))


def _attribute(name: str, value: Attribute) -> bytes:
    if isinstance(value, list):
        return _field(1, name) + b"".join(_field(8, it) for it in value) + _field(20, 7)
    if isinstance(value, int):
        return _field(1, name) + _field(3, value) + _field(20, 2)
    return _field(1, name) + _varint(2 << 3 | 5) + struct.pack("<f", value) + _field(20, 1)


def _field(number: int, value: int | str | bytes) -> bytes:
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    data = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def _varint(value: int) -> bytes:
    """Seven bits to a byte, the lowest first. A negative number has all of its 64."""
    value %= 1 << 64
    data = bytearray()
    while value > 0x7F:
        data.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*data, value])

"""Writes ONNX messages. A message is its fields, joined with `+`."""

import itertools
from collections.abc import Sequence

import numpy as np
import numpy.typing as npt

Attribute = int | list[int] | bytes  # Bytes are a graph.

_TYPES = {"float32": 1, "int64": 7, "bool": 9}


def _varint(number: int) -> bytes:
    number %= 1 << 64
    if number < 128:
        return bytes([number])
    return bytes([number & 127 | 128]) + _varint(number >> 7)


def _field(tag: int, *values: int | str | bytes) -> bytes:
    pieces = []
    for value in values:
        if isinstance(value, int):
            pieces.append(_varint(tag << 3) + _varint(value))
        else:
            data = value.encode() if isinstance(value, str) else value
            pieces.append(_varint(tag << 3 | 2) + _varint(len(data)) + data)
    return b"".join(pieces)


def _attribute(name: str, value: Attribute) -> bytes:
    if isinstance(value, list):
        return _field(1, name) + _field(20, 7) + _field(8, *value)
    return _field(1, name) + _field(3 if isinstance(value, int) else 6, value)


def node(
    op: str, operands: Sequence[str], results: Sequence[str], **attributes: Attribute
) -> bytes:
    encoded = _field(5, *itertools.starmap(_attribute, attributes.items()))
    return _field(
        1, _field(1, *operands) + _field(2, *results) + _field(4, op) + encoded
    )


def constant(
    name: str, value: npt.ArrayLike, claimed_dims: Sequence[int] | None = None
) -> bytes:
    array = np.asarray(value)
    dims = _field(1, *(claimed_dims or array.shape))
    data = _field(2, _TYPES[array.dtype.name]) + _field(9, array.tobytes())
    return _field(5, dims + data + _field(8, name))


def inputs(*names: str) -> bytes:
    return _field(11, *(_field(1, name) for name in names))


def outputs(*names: str) -> bytes:
    return _field(12, *(_field(1, name) for name in names))


def model(graph: bytes) -> bytes:
    return _field(7, graph) + _field(8, _field(2, 17))

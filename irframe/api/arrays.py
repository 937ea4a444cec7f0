"""Names for the arrays that components handle, and small operations on them."""

from collections.abc import Iterable
from itertools import accumulate, pairwise
from typing import Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.floating[Any]]
Ints: TypeAlias = NDArray[np.integer[Any]]
Bools: TypeAlias = NDArray[np.bool_]
Array: TypeAlias = NDArray[Any]

_Scalar = TypeVar("_Scalar", bound=np.generic)


def read_only(array: NDArray[_Scalar]) -> NDArray[_Scalar]:
    """A view that cannot be written to, for handing to other people's code."""
    view = array.view()
    view.flags.writeable = False
    return view


def cut(array: NDArray[_Scalar], sizes: Iterable[int]) -> list[NDArray[_Scalar]]:
    """Consecutive runs of rows, of the given sizes."""
    return [array[start:end] for start, end in pairwise(accumulate(sizes, initial=0))]


def largest_first(values: Floats) -> Ints:
    """The order of some numbers by size. Those that are equal but for floating-point error keep their own."""
    sizes = np.abs(values)
    return np.argsort(-np.ldexp(sizes, -np.frexp(sizes.max(initial=0))[1]).astype(np.float32), kind="stable")


def pack_bits(masks: Bools) -> NDArray[np.uint8]:
    """Each eight columns as one byte, the first column lowest. `np.packbits` is slow on column-major masks."""
    packed = np.zeros((-(-masks.shape[1] // 8), len(masks)), np.uint8)
    for bit in range(8):
        columns = masks.T[bit::8].view(np.uint8)
        packed[: len(columns)] |= columns * np.uint8(1 << bit)
    return packed.T

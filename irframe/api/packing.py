"""Arrays as short strings, for specs and saved explanations."""

import base64
import math
import zlib

import numpy as np

from irframe import limits
from irframe.api.arrays import Array

PREFIX = "array:"


def pack(array: Array) -> str:
    """Write "array:DTYPE:SHAPE:DATA", where the data is zlib-compressed and in base 64."""
    data = base64.b64encode(zlib.compress(array.tobytes(), 1)).decode()
    return f"{PREFIX}{array.dtype.str}:{'x'.join(map(str, array.shape))}:{data}"


def unpack(text: str, most_bytes: int = limits.EXPLANATION_BYTES) -> Array:
    """Read what `pack` wrote, or raise ValueError."""
    try:
        code, size, data = text.removeprefix(PREFIX).split(":")
        if code[1:2] not in ("b", "i", "u", "f") or not code[2:].isdigit():
            raise ValueError(f"{code!r} is not a numeric type")
        dtype, shape = np.dtype(code), [int(side) for side in size.split("x")]
        if not 0 < math.prod(shape) <= min(limits.IMAGE_VALUES, most_bytes // dtype.itemsize):
            raise ValueError(f"its shape {size} is out of bounds")
        raw = zlib.decompressobj().decompress(base64.b64decode(data), math.prod(shape) * dtype.itemsize + 1)
        return np.frombuffer(raw, dtype).reshape(shape)
    except (ValueError, TypeError, AttributeError, zlib.error) as error:
        raise ValueError(f"a packed array is damaged: {error}") from error

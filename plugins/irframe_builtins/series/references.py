"""The reference windows, and the check that a window is like them."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from irframe import Adapter, Array, Ints, Spec, limits
from irframe.api.records import fingerprint
from irframe.errors import InputError, SpecError, listed, unknown
from irframe_builtins.series.windows import History, Readings, read

_MOST = 4096  # reference windows, each of which costs a query
_EXPECTED = "data= must hold windows: an array or a tensor of shape (n, steps, channels), or a list of frames"


class References:
    def __init__(self, data: Any, spec: Spec, adapter: Adapter) -> None:
        if hasattr(data, "columns") and not isinstance(data, History):
            raise InputError(
                f"{_EXPECTED}. Cut this frame into windows, as in [frame[i : i + 24] for i in ...]."
            )
        if not hasattr(data, "__len__") or not len(data):
            raise InputError(f"{_EXPECTED}, and this {type(data).__name__} has none.")
        values, self.columns = _stacked(data) if isinstance(data, list | tuple) else read(data, "data=")[:2]
        if values.ndim not in (2, 3):
            raise InputError(f"{_EXPECTED}; not shape {values.shape}.")
        self.shape = values.shape[1:]
        self.values: Array = values.reshape(*values.shape[:2], -1) if values.ndim == 2 else values
        """(n, steps, channels)"""
        _, steps, channels = self.values.shape
        limits.check("channels in a window", channels, limits.CHANNELS, "Explain fewer at a time.")
        limits.check(
            "values in a window", steps * channels, limits.WINDOW_VALUES, "Resample it, or shorten it."
        )
        # A torch module takes a tensor whatever it is handed, so frames are not made for it.
        self.example = values[0] if adapter.device is not None else data[0]
        self.fingerprint = fingerprint(
            repr((values.shape, self.columns and list(map(str, self.columns)))),
            *(fingerprint(values[start : start + 256].astype(float)) for start in range(0, len(values), 256)),
        )
        if self.columns:
            self.channels(self.columns, spec)

    def aligned(self, instance: Any) -> Readings:
        """A window with its channels in the order of the references'."""
        values, columns, times = read(instance, "the window")
        values = values[0] if values.shape[:-2] == (1,) and values.ndim == 3 else values
        if columns and self.columns:
            values, columns = values[:, _order(columns, self.columns, "The window")], None
        shape = self.values.shape[1:]
        if (values[:, None] if values.ndim == 1 else values).shape != shape:
            raise InputError(_mismatch(values.shape, self.shape))
        return Readings(values.copy(), columns or self.columns, times)

    def channels(self, columns: tuple[Hashable, ...] | None, spec: Spec) -> tuple[list[str], list[int]]:
        """What each channel is called, and which are frozen."""
        keys = [str(each) for each in columns or range(self.values.shape[2])]
        names, frozen = spec.names or {}, [str(each) for each in spec.frozen or ()]
        for setting, given in (("names", names), ("frozen", frozen)):
            if strange := [key for key in given if key not in keys]:
                raise SpecError(f"In {setting}=: {unknown('channel', strange[0], keys)}")
        if set(frozen) == set(keys):
            raise SpecError("Every channel is frozen, so there is nothing to explain.")
        called = [names.get(key, f"channel {key}" if key.isdecimal() else key) for key in keys]
        if len(set(called)) < len(called):
            raise SpecError(f"In names=, two channels get one name: {listed(called)}.")
        return called, [place for place, key in enumerate(keys) if key in frozen]

    def sample(self, queries: int | None, seed: int) -> Ints:
        """Those that an explanation averages over: all, unless they are too many to ask about."""
        count = len(self.values)
        most = min(_MOST, queries // 4) if queries else _MOST
        if count <= most:
            return np.arange(count)
        return np.sort(np.random.default_rng([seed, 5]).choice(count, max(most, 1), replace=False))


def _stacked(windows: Any) -> tuple[Array, tuple[Hashable, ...] | None]:
    first, arrays = read(windows[0], "window 0 of data="), []
    for place, each in enumerate(windows):
        values, columns, _ = read(each, f"window {place} of data=")
        if columns and first.columns and columns != first.columns:
            values = values[:, _order(columns, first.columns, f"Window {place} of data=")]
        if values.shape != first.values.shape:
            raise InputError(
                f"Window {place} of data= has the shape {values.shape}, and window 0 has {first.values.shape}. "
                "Cut them all to one length."
            )
        arrays.append(values)
    return np.stack(arrays), first.columns


def _order(columns: tuple[Hashable, ...], wanted: tuple[Hashable, ...], whose: str) -> list[int]:
    """Names are matched as they are spelt or, failing that, without their case and the spaces around them."""
    own, theirs = list[Any](columns), list[Any](wanted)
    if set(own) != set(theirs):
        own, theirs = ([str(name).strip().casefold() for name in each] for each in (columns, wanted))
    if set(own) != set(theirs) or not len(own) == len(theirs) == len(set(own)):
        raise InputError(
            f"{whose} has the channels {listed(columns)}, and the reference windows have {listed(wanted)}. "
            "Give all the same ones."
        )
    return [own.index(name) for name in theirs]


def _mismatch(own: tuple[int, ...], theirs: tuple[int, ...]) -> str:
    if len(own) == len(theirs) and own[1:] == theirs[1:]:
        return (
            f"The window has {own[0]:,} steps, and those in data= have {theirs[0]:,}. Cut them to one length."
        )
    advice = (
        "For several windows, use explain_many."
        if own[1:] == theirs
        else "Transpose it: steps come first."
        if own[::-1] == theirs
        else "Give it the same steps and channels."
    )
    return f"The window has the shape {own}, and those in data= have {theirs}. {advice}"

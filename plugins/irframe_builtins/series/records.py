"""A window and its stretches, as an explanation saves them."""

import re
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from irframe import Bools, Concept, Record, Subject
from irframe.api.records import Packed, Value, fingerprint, saved_value
from irframe_builtins._joined import Joined

if TYPE_CHECKING:
    from irframe_builtins.series.windows import Readings

_CLOCK = re.compile(r"(\d{4}-\d\d-\d\d \d\d:\d\d)(:[\d.]+)?([+-][\d:]+)?")


class Stretch(Record, Concept, frozen=True, tag="stretch"):
    """The steps of one channel from `start` up to, and without, `stop`."""

    channel: int
    start: int
    stop: int
    shape: tuple[int, ...]
    """The window's."""

    @property
    def mask(self) -> Bools:
        """Which of the window's values it covers."""
        covered = np.zeros(self.shape, bool)
        covered.reshape(len(covered), -1)[self.start : self.stop, self.channel] = True
        return covered

    def extent(self, subject: Subject) -> Bools:
        return self.mask.ravel()


class Totals(Joined, frozen=True, tag="channel totals"):
    """For each channel that is not frozen, in order, the sum of its stretches."""


class Window(Record, Subject, frozen=True, tag="window"):
    values: Packed
    channels: tuple[str, ...]
    """What each is called in labels."""
    columns: tuple[Value, ...] | None = None
    """A frame's own names for them."""
    times: tuple[Value, ...] | None = None
    """A frame's index."""
    times_dtype: str | None = None

    @classmethod
    def of(cls, own: "Readings", channels: list[str]) -> Self:
        columns = tuple(map(saved_value, own.columns)) if own.columns else None
        if own.times is None:
            return cls(Packed(own.values), tuple(channels), columns)
        times = own.times.astype(str) if own.times.dtype.kind in "mM" else own.times
        return cls(
            Packed(own.values), tuple(channels), columns, tuple(map(saved_value, times)), str(own.times.dtype)
        )

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.array.shape

    @property
    def size(self) -> int:
        return self.values.array.size

    def time(self, step: int) -> str:
        """A step by its index or, if there is none, by its position from 0."""
        if not self.times:
            return str(step)
        if not (clock := _CLOCK.fullmatch(str(self.times[step]))):
            return str(self.times[step])
        minute, second, zone = clock.groups("")
        steady = all(str(self.times[end]).endswith(zone) for end in (0, -1))
        return minute + second * (second.strip(":0.") != "") + zone * (not steady)

    def label(self, stretch: Stretch) -> str:
        first, last = self.time(stretch.start), self.time(stretch.stop - 1)
        numbered = not (self.times and isinstance(self.times[0], str))
        if stretch.stop - stretch.start == self.shape[0]:
            when = "throughout"
        elif stretch.stop - stretch.start == 1:
            when = f"at {'step ' * numbered}{first}"
        else:
            day = first.partition(" ")[0] if _CLOCK.fullmatch(first) else ""
            when = f"from {'step ' * numbered}{first} to {last.removeprefix(f'{day} ')}"
        return f"{self.channels[stretch.channel]} {when}"

    def fits(self, other: Concept | Subject) -> bool:
        steps = self.shape[0]
        sizes = {len(self.channels), len(self.columns or self.channels), self.size // steps}
        return (
            isinstance(other, Stretch)
            and other.shape == self.shape
            and (len(self.shape) <= 2 and len(sizes) == 1 and len(self.times or range(steps)) == steps)
            and 0 <= other.start < other.stop <= steps
            and 0 <= other.channel < len(self.channels)
        )

    def restore(self) -> Any:
        if self.columns is None and self.times is None:
            return self.values.array.copy()
        import pandas as pd

        index = None if self.times is None else pd.Index(self.times).astype(self.times_dtype or object)
        if self.columns is None:
            return pd.Series(self.values.array.ravel(), index)
        return pd.DataFrame(self.values.array, index, list(self.columns), copy=True)

    def fingerprint(self) -> str:
        return fingerprint(repr((self.shape, self.times)), self.values.array.astype(float))

"""Time series as a modality: their settings, defaults and files."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar

import attrs
import numpy as np

from irframe import Context, Files, Modality, Space, Spec, limits
from irframe.errors import InputError, SpecError


@attrs.frozen(kw_only=True)
class Series(Modality):
    """A window of steps by channels, against reference windows given as `data`.

    frozen: channels that keep the window's values.
    names: what to call channels in labels, views and exports.
    """

    takes = "a window of shape (steps, channels), with its reference windows as data="
    points = "rows"
    needs_data = True
    defaults: ClassVar = {"sampler": "mixtures", "surrogate": "shapley", "top": limits.COLUMNS}
    presets: ClassVar = {}
    records = tuple(f"irframe_builtins.series.records:{name}" for name in ("Window", "Stretch", "Totals"))
    view = "irframe_builtins.series.view:SeriesView"
    suffixes = (".npy",)
    forecasts = True

    frozen: tuple[str | int, ...] | None = None
    names: dict[str, str] | None = None

    @classmethod
    def recognises(cls, given: Any) -> bool:
        if isinstance(given, list | tuple) and given:
            return len(getattr(given[0], "shape", ())) == 2
        return len(getattr(given, "shape", ())) == 3

    @classmethod
    def example(cls) -> tuple[Any, Any, Any]:
        windows = np.sin(np.arange(9 * 12 * 2)).reshape(9, 12, 2)
        return lambda batch: batch[:, -3, 0], windows[0], windows[1:]

    @classmethod
    def read(cls, path: Path, files: Files) -> Sequence[Any]:
        from irframe_builtins.series.files import read_windows

        return read_windows(path, files)

    @classmethod
    def read_data(cls, path: Path, instance: Any, files: Files) -> Any:
        from irframe_builtins.series.files import read_references

        return read_references(path, len(instance), files)

    def check(self, spec: Spec) -> None:
        if spec.surrogate and spec.surrogate.can.reads_decisions:
            raise SpecError(
                f"The surrogate {spec.surrogate.name!r} gives counterfactuals, and those of a series would hold other "
                "windows' values. Leave surrogate= out."
            )

    def prepare(self, context: Context) -> Any:
        from irframe_builtins.series.references import References  # pandas is slow to import

        return References(context.data, context.spec, context.adapter)

    def open(self, instance: Any, context: Context) -> Space:
        from irframe_builtins.series.space import SeriesSpace

        return SeriesSpace(context.data.aligned(instance), context.data, context.spec)

    def split(self, instances: Any) -> Iterator[Any]:
        if hasattr(instances, "columns"):
            raise InputError(
                "Expected several windows, and this frame is one. Put it in a list, or use explain."
            )
        return super().split(instances)

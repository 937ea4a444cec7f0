"""Some rows of a table, both as pandas types them and as they are spelt."""

import io
import warnings
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from irframe.cli.readers.grid import Dialect


class Chunk:
    """Rows that have types of their own. `lines` numbers them, and `faults` says what is wrong with some."""

    def __init__(self, frame: pd.DataFrame) -> None:
        self.frame = frame
        self.lines: Sequence[int] = range(len(frame))
        self.faults: dict[int, str] = {}

    def text(self, names: Sequence[Hashable], rows: int | None = None) -> pd.DataFrame:
        """The first `rows` of some columns as they are spelt, with NaN for gaps."""
        cells = self.frame[list(names)].iloc[:rows]
        return cells.astype(str).where(cells.notna())


class CsvChunk(Chunk):
    """Records that all have a field for each of `columns`. They are parsed only when a value is asked for."""

    def __init__(self, columns: list[Hashable], dialect: Dialect, decimal: str) -> None:
        self.columns, self.dialect, self.decimal = columns, dialect, decimal
        self.lines: list[int] = []
        self.faults = {}
        self.content = io.BytesIO()

    @cached_property
    def frame(self) -> pd.DataFrame:  # type: ignore[override]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)  # `text` reads such a column again
            return self._parsed(decimal=self.decimal)

    def text(self, names: Sequence[Hashable], rows: int | None = None) -> pd.DataFrame:
        kept = {name: self.frame[name].iloc[:rows] for name in names}
        if lost := [name for name in names if pd.api.types.infer_dtype(self.frame[name]) != "string"]:
            places = self.frame.columns.get_indexer(pd.Index(lost))
            kept |= dict(self._parsed(usecols=places, nrows=rows, dtype=str).items())
        return pd.DataFrame(kept, copy=False)

    def _parsed(self, **options: Any) -> pd.DataFrame:
        self.content.seek(0)
        frame: pd.DataFrame = pd.read_csv(
            self.content,
            header=None,
            lineterminator="\n",
            skip_blank_lines=False,
            **self.dialect._asdict(),
            **options,
        )
        frame.columns = pd.Index([self.columns[int(place)] for place in frame.columns])
        frame.index = pd.Index(np.array(self.lines[: len(frame)]))
        return frame

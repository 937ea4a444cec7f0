"""The results of statsmodels' `fit`."""

import re
from typing import Any

import numpy as np

from irframe import Adapter
from irframe.api.libraries import is_a
from irframe.errors import InputError, listed
from irframe_builtins.adapters.fitted import owner


class StatsmodelsAdapter(Adapter):
    """A fitted statsmodels model, or its predict, with the names of its columns and its classes."""

    def __init__(self, model: Any) -> None:
        super().__init__(owner(model))
        fitted = self.model.model
        exog = fitted.data.orig_exog
        if hasattr(exog, "columns") and not hasattr(
            fitted, "formula"
        ):  # only a formula finds columns by name
            self.columns = list(exog.columns)
        if hasattr(fitted, "_ynames_map"):  # MNLogit keeps its classes only as text
            numeric = np.asarray(fitted.data.orig_endog).dtype.kind in "biuf"
            names = [name for _, name in sorted(fitted._ynames_map.items())]
            self.classes = [int(name) if numeric and re.fullmatch(r"-?\d+", name) else name for name in names]
        elif is_a(fitted, "statsmodels.miscmodels.ordinal_model", "OrderedModel"):
            self.classes = list(fitted.labels)
        else:
            self.outputs = "values"

    @classmethod
    def claims(cls, model: Any) -> bool:
        return is_a(getattr(owner(model), "_results", owner(model)), "statsmodels.base.model", "Results")

    @property
    def name(self) -> str:
        return type(self.model.model).__name__

    def __call__(self, batch: Any) -> Any:
        if self.columns and hasattr(batch, "columns") and len(batch.columns) < len(self.columns):
            missing = listed(name for name in self.columns if name not in batch.columns)
            raise InputError(
                f"The data lacks columns that {self.name} was fitted on: {missing}. Add them to it."
            )
        return np.asarray(self.model.predict(batch))  # its frames number the classes from 0

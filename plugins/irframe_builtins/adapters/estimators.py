"""scikit-learn's estimators and pipelines, and what looks like them."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from irframe import Adapter, OutputKind
from irframe.api.libraries import is_a
from irframe.errors import ModelError
from irframe_builtins.adapters import fitted

_METHODS = ("predict_proba", "decision_function", "predict")


class EstimatorAdapter(Adapter):
    """An object with predict_proba, decision_function or predict, or one of those as a bound method.

    That is scikit-learn's estimators, pipelines and searches, and the models of LightGBM, XGBoost and CatBoost.
    """

    generic = True

    def __init__(self, model: Any) -> None:
        super().__init__(fitted.owner(model))
        last = fitted.last_step(self.model)
        self.columns = fitted.columns(self.model)
        self.column_count = getattr(self.model, "n_features_in_", None)
        self.underscores = type(self.model).__module__.startswith("lightgbm")
        self.classes, self.multilabel = fitted.classes(last)
        self._own_classes = getattr(last, "classes_", ())
        response, cut_off = fitted.cut_off(last)
        self._method = (response or self._preferred(last)) if model is self.model else model.__name__
        self.outputs = self._kind(last)
        self.threshold = cut_off if response == self._method else None
        self.decides = self._method in _METHODS[:2] and hasattr(self.model, "predict")
        if self.outputs == "scores" and len(self.classes or ()) == 2 and not self.multilabel:
            self.default_output = 1  # so that the prediction is the library's own number

    @classmethod
    def claims(cls, model: Any) -> bool:
        if isinstance(model, type) or is_a(model, "torch.nn", "Module"):
            return False
        return any(hasattr(fitted.owner(model), name) for name in _METHODS)

    @classmethod
    def example(cls) -> tuple[Any, Any, Any]:
        from sklearn.linear_model import LogisticRegression

        rows = np.random.default_rng(0).normal(size=(50, 3))
        model = LogisticRegression().fit(rows, rows[:, 0] > 0)
        return model, rows, model.predict_proba(rows)

    @classmethod
    def library_settings(cls) -> Callable[[], Any] | None:
        sklearn = sys.modules.get("sklearn")
        if sklearn is None or sklearn.get_config()["transform_output"] == "default":
            return None
        return partial(sklearn.config_context, **sklearn.get_config())

    def __call__(self, batch: Any) -> Any:
        outputs = self._ask(self._method, batch)
        if self.multilabel and isinstance(
            outputs, list
        ):  # a matrix for each label, with a column for each state
            pairs = zip(outputs, self._own_classes, strict=True)
            return np.column_stack([chances @ (states == 1) for chances, states in pairs])
        return outputs

    def decide(self, batch: Any) -> Any:
        return self._ask("predict", batch)

    def categories(self) -> dict[Any, Any]:
        return dict(fitted.categories(self.model, self.columns or ()))

    def _preferred(self, last: Any) -> str:
        """The most telling method that says something true of each class."""
        useless = {
            "predict_proba": fitted.booster_outputs(last) == "labels",
            "decision_function": self.classes is None or fitted.scores_pairs(last),
        }
        methods = [name for name in _METHODS if hasattr(self.model, name)]
        return next((name for name in methods if not useless.get(name)), methods[-1])

    def _kind(self, last: Any) -> OutputKind | None:
        boosted = fitted.booster_outputs(last)
        if self._method == "predict_proba":
            return "scores" if boosted == "scores" else None
        if self._method == "decision_function":
            if fitted.scores_pairs(last):
                raise ModelError(
                    f"{self.name} scores pairs of classes. Pass the model itself, not its method."
                )
            return None if self.classes is None else "scores"
        if boosted and not hasattr(last, "predict_proba"):
            return boosted
        return None if not hasattr(last, "get_params") else "values" if self.classes is None else "labels"

    def _ask(self, method: str, batch: Any) -> Any:
        batch = self._as_fitted(batch)
        if is_a(self.model, "xgboost", "Booster"):
            return self.model.predict(sys.modules["xgboost"].DMatrix(batch, enable_categorical=True))
        return getattr(self.model, method)(batch)

    def _as_fitted(self, batch: Any) -> Any:
        """A frame for a model that was fitted on one, and an array for one that was not."""
        if self.columns and isinstance(batch, np.ndarray) and batch.shape[1:] == (len(self.columns),):
            import pandas as pd

            return pd.DataFrame(batch, columns=pd.Index(list(self.columns)), copy=False).infer_objects()
        if self.columns is None and self.column_count is not None and hasattr(batch, "columns"):
            return batch.to_numpy() if all(isinstance(name, str) for name in batch.columns) else batch
        return batch

"""scikit-learn's estimators and pipelines, and what looks like them."""

from typing import Any

import numpy as np

from irframe.errors import InputError, ModelError
from irframe.models.adapter import Adapter
from irframe.values.images import ImageForm

METHODS = ("predict_proba", "inplace_predict", "predict")
"""In order of preference. An XGBoost Booster's own `predict` takes only its own kind of matrix."""


class EstimatorAdapter(Adapter):
    def __init__(self, model: Any, method: str | None = None) -> None:
        super().__init__(model)
        self.method = method or next(name for name in METHODS if hasattr(model, name))
        self.classes = self._classes()
        if self.method == "predict" and (self.classes is not None or hasattr(model, "get_params")):
            self.outputs = "values" if self.classes is None else "labels"
        self.decides = self.method == "predict_proba" and hasattr(model, "predict")
        self.columns = _columns(model)

    def __call__(self, batch: Any, form: ImageForm | None = None) -> Any:
        if form and form.shape == (1, getattr(self.model, "n_features_in_", None)):
            raise InputError(f"{self.name} takes rows of a table. Pass its reference rows as data=.")
        return getattr(self.model, self.method)(self._as_fitted(batch))

    def decide(self, batch: Any, form: ImageForm | None = None) -> Any:
        return self.model.predict(self._as_fitted(batch))

    def _classes(self) -> list[Any] | None:
        classes = getattr(self.model, "classes_", None)
        if isinstance(classes, list) and classes and np.ndim(classes[0]):
            raise ModelError(
                f"{self.name} predicts several targets at once. Explain one of them with a function, "
                "such as lambda rows: model.predict_proba(rows)[0]."
            )
        last = self.model.steps[-1][1] if hasattr(self.model, "steps") else self.model
        if classes is None and hasattr(last, "cluster_centers_"):  # a cluster's number is no amount
            classes = range(len(last.cluster_centers_))
        return None if classes is None else list(classes)

    def _as_fitted(self, batch: Any) -> Any:
        """A frame for a model that was fitted on one, and an array for one that was not."""
        if self.columns and isinstance(batch, np.ndarray) and batch.shape[1:] == (len(self.columns),):
            import pandas as pd

            return pd.DataFrame(batch, columns=pd.Index(list(self.columns)), copy=False).infer_objects()
        if self.columns is None and hasattr(self.model, "n_features_in_") and hasattr(batch, "columns"):
            return batch.to_numpy() if all(isinstance(name, str) for name in batch.columns) else batch
        return batch


def _columns(model: Any) -> list[Any] | None:
    """The names that the model was fitted on, as scikit-learn, LightGBM, XGBoost and CatBoost keep them."""
    for attribute in ("feature_names_in_", "feature_name", "feature_names", "feature_names_"):
        names = getattr(model, attribute, None)
        names = names() if callable(names) else names
        if names is not None and len(names):
            made_up = all(name in (f"Column_{place}", str(place)) for place, name in enumerate(names))
            return None if made_up and attribute != "feature_names" else list(names)
    return None

"""scikit-learn's estimators and pipelines, and what looks like them."""

import sys
from typing import Any

import numpy as np

from irframe.errors import ModelError
from irframe.models.adapter import Adapter
from irframe.values.images import ImageForm


class EstimatorAdapter(Adapter):
    def __init__(self, model: Any) -> None:
        super().__init__(model)
        self.method = "predict_proba" if hasattr(model, "predict_proba") else "predict"
        classes = getattr(model, "classes_", None)
        if isinstance(classes, list) and classes and np.ndim(classes[0]):
            raise ModelError(
                f"{self.name} predicts several targets at once. Explain one of them with a function, "
                "such as lambda rows: model.predict_proba(rows)[0]."
            )
        self.classes = None if classes is None else list(classes)
        if classes is None and self.method == "predict" and hasattr(model, "get_params"):
            self.outputs = "values"
        names = getattr(model, "feature_names_in_", None)
        self.columns = None if names is None else list(names)
        # LightGBM makes up names for the columns of an array.
        self.named = names is not None and list(names) != [f"Column_{index}" for index in range(len(names))]

    def __call__(self, batch: Any, form: ImageForm | None = None) -> Any:
        outputs = getattr(self.model, self.method)(self._as_fitted(batch))
        if self.classes is None or self.method == "predict_proba" or np.ndim(outputs) != 1:
            return outputs
        return np.asarray(outputs)[:, None] == np.array(self.classes)

    def _as_fitted(self, batch: Any) -> Any:
        """A frame for a model that was fitted on one, and an array for one that was not."""
        if (
            self.columns
            and self.named
            and isinstance(batch, np.ndarray)
            and batch.shape[1:] == (len(self.columns),)
        ):
            import pandas as pd

            return pd.DataFrame(batch, columns=self.columns, copy=False).infer_objects()
        unnamed = self.columns is None and hasattr(self.model, "n_features_in_") and "pandas" in sys.modules
        if unnamed and hasattr(batch, "iloc") and all(isinstance(name, str) for name in batch.columns):
            return batch.to_numpy()
        return batch

"""Finding the adapter for a model."""

from typing import Any

from irframe.errors import ModelError, blame, brief
from irframe.models.adapter import Adapter
from irframe.models.estimators import EstimatorAdapter
from irframe.models.pipelines import PipelineAdapter
from irframe.models.pytorch import TorchAdapter
from irframe.models.regressions import StatsmodelsAdapter
from irframe.models.vision import TimmAdapter, TorchvisionAdapter

ADAPTERS = (
    PipelineAdapter,
    TimmAdapter,
    TorchvisionAdapter,
    StatsmodelsAdapter,
    TorchAdapter,
    EstimatorAdapter,
)


def adapt(model: Any) -> Adapter:
    """The adapter through which a model is asked."""
    if isinstance(model, Adapter):
        return model
    with blame(f"Inspecting the model {type(model).__name__}", ModelError):
        if claimed := next((each for each in ADAPTERS if each.claims(model)), None):
            return claimed(model)
    if callable(model) and not isinstance(model, type):
        return Adapter(model)
    raise ModelError(
        f"Cannot use {brief(model, 80)} as a model. Give an estimator with predict_proba or predict, a torch module, "
        "a transformers pipeline, or a function of a batch."
    )

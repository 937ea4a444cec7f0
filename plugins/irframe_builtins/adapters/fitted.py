"""What a fitted estimator tells of itself, as scikit-learn, LightGBM, XGBoost and CatBoost each keep it."""

import json
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import numpy as np

from irframe import OutputKind
from irframe.api.libraries import is_a
from irframe.errors import ModelError

_ONE_AGAINST_ALL = ("multiclassova", "multiclass_ova", "ova", "ovr", "MultiClassOneVsAll")


def owner(model: Any) -> Any:
    """The estimator behind a bound method such as `model.predict`, or else the model itself."""
    methods = ("predict_proba", "decision_function", "predict", "inplace_predict")
    return getattr(model, "__self__", model) if getattr(model, "__name__", "") in methods else model


def last_step(model: Any) -> Any:
    """The estimator that answers for a pipeline, a search or a frozen estimator."""
    if is_a(model, "sklearn.pipeline", "Pipeline"):
        return last_step(model.steps[-1][1])
    if is_a(model, "sklearn.frozen", "FrozenEstimator"):
        return last_step(model.estimator)
    return last_step(model.best_estimator_) if hasattr(model, "best_estimator_") else model


def columns(model: Any) -> list[Any] | None:
    for attribute in ("feature_names_in_", "feature_name", "feature_names", "feature_names_"):
        names = getattr(model, attribute, None)
        names = names() if callable(names) else names
        if names is not None and len(names):
            made_up = all(name in (f"Column_{place}", str(place)) for place, name in enumerate(names))
            return None if made_up and attribute != "feature_names" else list(names)
    return None


def categories(estimator: Any, names: Sequence[Any]) -> Iterator[tuple[Hashable, Any]]:
    """The levels that each encoder in a pipeline has for a column. `names` are the columns that reach it."""
    names = list(getattr(estimator, "feature_names_in_", names))
    levels = getattr(estimator, "categories_", ())
    if len(levels) == len(names):
        yield from zip(names, levels, strict=True)
    for _, step in getattr(estimator, "steps", ()):
        yield from categories(step, names)
    for _, transformer, columns in getattr(estimator, "transformers_", ()):
        yield from categories(transformer, columns if isinstance(columns, list) else [])
    if hasattr(estimator, "best_estimator_"):
        yield from categories(estimator.best_estimator_, names)


def classes(model: Any) -> tuple[list[Any] | None, bool]:
    """The classes, if it has any, and whether they are labels of which several can be on."""
    own = getattr(model, "classes_", None)
    objective, sizes = _objective(model)
    if isinstance(own, list) and own and np.ndim(own[0]):
        if not all(set(states) <= {0, 1} for states in own):
            raise ModelError(
                f"{type(model).__name__} predicts several targets at once. Explain one of them with a function, "
                "such as lambda rows: model.predict_proba(rows)[0]."
            )
        return list(range(len(own))), True
    if own is not None and len(own):  # CatBoost's regressors have an empty list
        if (labels := int(sizes.get("num_target", 1))) > 1:
            return list(range(labels)), True
        binariser = getattr(model, "label_binarizer_", getattr(model, "_label_binarizer", None))
        several = getattr(binariser, "y_type_", "") == "multilabel-indicator"
        return list(own), several or objective in ("MultiLogloss", "MultiCrossEntropy")
    if is_a(model, "sklearn.base", "OutlierMixin"):
        return [-1, 1], False
    count = 2 if objective == "binary:hinge" else int(sizes.get("num_class", 0)) or _clusters(model)
    return list(range(count)) or None, False


def scores_pairs(model: Any) -> bool:
    """Whether `decision_function` has a column for each pair of classes, and not for each class."""
    settings = model.get_params() if is_a(model, "sklearn.base", "BaseEstimator") else {}
    shapes = [value for name, value in settings.items() if name.endswith("decision_function_shape")]
    return "ovo" in shapes and len(getattr(model, "classes_", ())) > 2


def cut_off(model: Any) -> tuple[str | None, tuple[Any, float] | None]:
    """Of a model with a cut-off of its own: the method whose output it cuts, and the class and the value."""
    if is_a(model, "catboost", "CatBoostClassifier") and model.is_fitted():
        value = model.get_probability_threshold()
        return ("predict_proba", (model.classes_[-1], value)) if value != 0.5 else (None, None)
    if is_a(model, "sklearn.model_selection", "FixedThresholdClassifier"):
        label, value = model.pos_label, model.threshold
    elif is_a(model, "sklearn.model_selection", "TunedThresholdClassifierCV") and hasattr(model, "classes_"):
        label, value = model._curve_scorer._get_pos_label(), model.best_threshold_
    else:
        return None, None
    method = model.response_method
    if method == "auto":
        method = "predict_proba" if hasattr(model, "predict_proba") else "decision_function"
    if value == "auto" or not hasattr(model, "classes_"):
        return method, None
    return method, (model.classes_[-1] if label is None else label, float(value))


def booster_outputs(model: Any) -> OutputKind | None:
    """What a boosted model's objective makes it give."""
    objective, sizes = _objective(model)
    wrapped = hasattr(model, "predict_proba")
    if objective in _ONE_AGAINST_ALL or (wrapped and objective == "binary:logitraw"):
        return "scores"
    if objective == "binary:hinge" or (objective == "multi:softmax" and not wrapped):
        return "labels"
    if wrapped or objective == "multi:softprob":
        return "probabilities"
    if is_a(model, "catboost", "CatBoost") and objective and len(model.classes_):
        return "scores"  # the bare class predicts its raw sums
    return "values" if sizes else None


def _objective(model: Any) -> tuple[str, dict[str, str]]:
    """A fitted booster's objective and, for XGBoost, its numbers of classes and of targets."""
    if is_a(model, "xgboost", "XGBModel") and model.__sklearn_is_fitted__():
        model = model.get_booster()
    if is_a(model, "xgboost", "Booster"):
        learner = json.loads(model.save_config())["learner"]
        return learner["objective"]["name"], learner["learner_model_param"]
    if is_a(model, "catboost", "CatBoost") and model.is_fitted():
        return model.get_all_params().get("loss_function", "").partition(":")[0], {}
    booster = getattr(model, "booster_", model)
    return str(booster.params.get("objective")) if is_a(booster, "lightgbm", "Booster") else "", {}


def _clusters(model: Any) -> int:
    """How many clusters it chooses from. A cluster's number is no amount."""
    if hasattr(model, "cluster_centers_"):
        return len(model.cluster_centers_)
    if is_a(model, "sklearn.base", "DensityMixin"):
        return len(getattr(model, "weights_", ()))
    return int(np.max(getattr(model, "subcluster_labels_", getattr(model, "labels_", -1)))) + 1

"""Loading what `--model` names. This is the only argument that runs the user's code."""

import re
import sys
from functools import reduce
from importlib import import_module, util
from pathlib import Path
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

import cloudpickle

from irframe.cli.streams import aside
from irframe.errors import ModelError, blame, listed, require, unknown

_ZOOS = {
    "timm": "vision:TimmAdapter",
    "torchvision": "vision:TorchvisionAdapter",
    "hf": "pipelines:PipelineAdapter",
}
# What fitted pipelines are made of, beyond skops' own list. Whole packages cannot be trusted, since their
# modules also hold functions that run commands or write files.
_TRUSTED = re.compile(
    r"""builtins\.(object|slice|range) | collections\.OrderedDict | functools\.partial | numpy\.(dtype|mean)
    | scipy\.(interpolate\._bsplines\.BSpline | _lib\.array_api_compat\.numpy\._aliases\.asarray)
    | (lightgbm\.basic|xgboost\.core)\.Booster
    | (lightgbm|xgboost)\.sklearn\.(LGBM|XGB|XGBRF)(Classifier|Regressor|Ranker)
    | sklearn\.(
        tree\._tree\.Tree | ensemble\._hist_gradient_boosting\.predictor\.TreePredictor
        | compose\._column_transformer\.(make_column_selector|_RemainderColsList)
        | calibration\._(CalibratedClassifier|SigmoidCalibration) | _loss\.\w+\.[A-Z]\w+
        | feature_selection\._\w+\.(f_classif|f_regression|chi2|mutual_info_classif|mutual_info_regression)
        | gaussian_process\.(kernels\.[A-Z]\w+|_gpc\._BinaryGaussianProcessClassifierLaplace)
        | metrics\.(_dist_metrics\.\w+Distance\d+ | _scorer\._\w*Scorer)
        | metrics\._(classification|ranking|regression)\.\w+_(score|error)
        | model_selection\._split\.\w*(Fold|Split) | neighbors\._(kd|ball)_tree\.\w+Tree
        | cluster\.(_bisect_k_means\._BisectingTree | _kmeans\._kmeans_single_(lloyd|elkan))
        | multiclass\._ConstantPredictor
        | utils\.(_bunch\.Bunch | _metadata_requests\.(Method)?MetadataRequest | validation\.check_array)
        | neural_network\._stochastic_optimizers\.\w+Optimizer
    )""",
    re.VERBOSE,
)
_FORMS = "Give a model's file, package.module:name, file.py:name, timm:NAME, torchvision:NAME or hf:NAME."


def load_model(source: str) -> Any:
    """The model in a file, in a module or in a zoo."""
    zoo, _, name = source.partition(":")
    if "" not in sys.path:  # as for `python -m`, but last, so that no file here hides an installed package
        sys.path.append("")
    with aside():
        if zoo in _ZOOS and name:
            with blame(f"Loading {source}", ModelError):
                return resolve_name(f"irframe.models.{_ZOOS[zoo]}").load(name)
        if Path(source).is_file():
            return _unpickled(Path(source))
        home, _, name = source.rpartition(":")
        if not home or not name:
            raise ModelError(f"There is no model file {source}. {_FORMS}")
        return _attribute(_module(home), name, home)


def model_file(source: str) -> Path | None:
    """The file that `source` is read from, if it is the user's own."""
    home = source.rpartition(":")[0]
    candidates = [source, home, getattr(sys.modules.get(home), "__file__", None) or ""]
    return next((Path(each) for each in candidates if Path(each).is_file()), None)


def _unpickled(path: Path) -> Any:
    suffix = path.suffix.lower()
    if suffix == ".py":
        raise ModelError(f"Say which object in {path} is the model, as in --model {path}:predict.")
    if suffix == ".skops":
        return _from_skops(path)
    import joblib

    try:
        with blame(f"Loading {path} with joblib", ModelError):
            return joblib.load(path)
    except ModelError as error:
        advice = "If it is not a joblib or pickle file, or needs your own code, load it in a file.py:name."
        raise ModelError(f"{str(error).rstrip('.')}. {advice}") from error.__cause__


def _from_skops(path: Path) -> Any:
    skops = require("skops.io", "skops")
    with blame(f"Loading {path} with skops", ModelError):
        needed = skops.get_untrusted_types(file=path)
        if foreign := [name for name in needed if not _TRUSTED.fullmatch(name)]:
            raise ModelError(
                f"{path} needs code that is not trusted: {listed(foreign)}. If you trust it, load it with "
                "skops.io.load(..., trusted=[...]) in a file of your own, and pass --model file.py:name."
            )
        return skops.load(path, trusted=needed)


def _module(home: str) -> ModuleType:
    if not home.endswith(".py"):
        with blame(f"Importing {home}", ModelError):
            return import_module(home)
    path = Path(home).resolve()
    if not path.is_file():
        raise ModelError(f"There is no file {home}. {_FORMS}")
    found = util.spec_from_file_location(f"_irframe_model_{path.stem.replace('.', '_')}", path)
    assert found and found.loader
    module = sys.modules[found.name] = util.module_from_spec(found)
    sys.path.append(str(path.parent))
    with blame(f"Running {home}", ModelError):
        found.loader.exec_module(module)
    cloudpickle.register_pickle_by_value(module)  # workers cannot import it
    return module


def _attribute(module: ModuleType, name: str, home: str) -> Any:
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        public = [
            each
            for each, value in vars(module).items()
            if each[0] != "_" and not isinstance(value, ModuleType)
        ]
        raise ModelError(f"In {home}: {unknown('name', name, public)}") from None

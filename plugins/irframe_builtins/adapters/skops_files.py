"""Models in skops files."""

import re
from typing import Any

from irframe import Adapter
from irframe.errors import ModelError, listed, require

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


class SkopsAdapter(Adapter):
    """Loads `--model FILE.skops`, if it holds only what scikit-learn, LightGBM and XGBoost models are made of."""

    @classmethod
    def load(cls, name: str) -> Any:
        skops = require("skops.io", "skops")
        needed = skops.get_untrusted_types(file=name)
        if foreign := [each for each in needed if not _TRUSTED.fullmatch(each)]:
            raise ModelError(
                f"{name} needs code that is not trusted: {listed(foreign)}. If you trust it, load it with "
                "skops.io.load(..., trusted=[...]) in a file of your own, and pass --model file.py:name."
            )
        return skops.load(name, trusted=needed)

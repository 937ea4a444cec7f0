"""Each modality's default settings, and the presets that replace some of them."""

from typing import Any

MODALITIES = ("table", "image", "text")

DEFAULTS: dict[str, dict[str, Any]] = {
    "table": {"discretiser": "interval", "sampler": "local", "surrogate": "ols", "top": 10},
    "image": {
        "segmenter": "slic",
        "occluder": "contrast",
        "sampler": "masks",
        "surrogate": "ols",
        "top": 100,
    },
    "text": {"tokeniser": "words", "sampler": "masks", "surrogate": "ols", "top": 100},
}

PRESETS: dict[str, dict[str, dict[str, Any]]] = {
    "lime": {
        "table": {
            "discretiser": "quartile",
            "sampler": "marginal",
            "surrogate": "ols:pairs=0",
            "samples": 5000,
        },
        "image": {
            "segmenter": "quickshift",
            "occluder": "mean",
            "sampler": "masks:keep=0.5,width=0.25",
            "surrogate": "ols:pairs=0",
            "samples": 1000,
        },
        "text": {
            "tokeniser": "words:bag=true",
            "sampler": "masks:sizes=uniform,width=0.25",
            "surrogate": "ols:pairs=0",
            "samples": 5000,
            "top": 10,
        },
    },
    "slime": {
        "table": {"discretiser": "quartile", "sampler": "slime", "surrogate": "ols:pairs=0", "samples": 1000},
    },
    "rules": {
        "table": {"discretiser": "none", "surrogate": "tree"},
        "image": {"surrogate": "tree"},
        "text": {"surrogate": "tree"},
    },
}

"""What the scripts share: their options, their data, and where their results go."""

import argparse
import os
from pathlib import Path

import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import AdaBoostClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder

from irframe.audit import Audit


class Script:
    """`size` is "quick" (seconds), "docs" (the run in docs/papers.md) or "full" (the paper's)."""

    def __init__(self, description):
        parser = argparse.ArgumentParser(description=description)
        sizes = parser.add_mutually_exclusive_group()
        for size, meaning in (("docs", "the size that docs/papers.md reports"), ("full", "the paper's size")):
            sizes.add_argument(f"--{size}", dest="size", action="store_const", const=size, help=meaning)
        parser.add_argument("--out", type=Path, help="a folder for the plots, and the results as JSON")
        parser.add_argument("--resume", action="store_true", help="read the results that --out already has")
        options = parser.parse_args()
        self.size, self.out, self.resume = options.size or "quick", options.out, options.resume
        if self.out:
            self.out.mkdir(parents=True, exist_ok=True)

    def pick(self, **by_size):
        return by_size[self.size]

    def data(self, name):
        """A file in IRFRAME_DATA. A quick run goes on without it."""
        path = Path(os.environ.get("IRFRAME_DATA", "")) / name
        if path.exists():
            return path
        message = f"{name} is not in the folder IRFRAME_DATA: docs/papers.md says where to get it."
        if self.size != "quick":
            raise SystemExit(message)
        print(message, "Skipped.")
        return None

    def table(self, name):
        """The features and the target of a table, or None."""
        if path := self.data(f"{name}.csv"):
            frame = pd.read_csv(path)
            return frame.iloc[:, :-1], frame.iloc[:, -1]
        return None

    def audit(self, name, run, *arguments, **keywords):
        """Call an audit, and keep its JSON and its plot."""
        path = self.out and self.out / f"{name}-{self.size}.json"
        if path and self.resume and path.exists():
            result = Audit.from_json(path.read_text(encoding="utf-8"))
        else:
            result = run(*arguments, **keywords)
        if path:
            result.save(path)
            self.figure(name, result.plot())
        return result

    def figure(self, name, figure):
        if self.out:
            figure.savefig(self.out / f"{name}.png", dpi=100)


def inception(gpu=False):
    """Inception v3 as Sokol & Flach use it, or None without timm."""
    try:
        import timm
        import torch
    except ImportError:
        print('Inception v3 needs: pip install "irframe[torch]". Skipped.')
        return None
    # The authors give it 256 x 256 pixels, normalised with ImageNet's mean and deviation and not timm's 0.5.
    theirs = {"mean": (0.485, 0.456, 0.406), "std": (0.229, 0.224, 0.225)}
    theirs |= {"input_size": (3, 256, 256), "crop_pct": 1.0}
    model = timm.create_model("inception_v3.tv_in1k", pretrained=True, pretrained_cfg_overlay=theirs)
    return model.eval().to("cuda" if gpu and torch.cuda.is_available() else "cpu")


def black_boxes(script, sets):
    """Rasouli & Yu's setting: each data set's name, model's name, split, model, training rows and rows to explain."""
    trees, rows, splits = script.pick(quick=(10, 3, 1), docs=(300, 60, 1), full=(300, None, 10))
    for name in sets:
        if (table := script.table(name)) is None:
            continue
        for split in range(splits):
            train, test, labels, _ = train_test_split(*table, test_size=0.15, random_state=split)
            words = train.select_dtypes(exclude="number").columns.tolist()
            codes = OrdinalEncoder(
                handle_unknown="use_encoded_value", unknown_value=-1, encoded_missing_value=-1
            )
            for kind, learner in (("forest", RandomForestClassifier), ("adaboost", AdaBoostClassifier)):
                model = make_pipeline(
                    make_column_transformer((codes, words), remainder="passthrough"),
                    SimpleImputer(),
                    learner(n_estimators=trees, random_state=split),
                )
                fitted = slice(script.pick(quick=1000, docs=None, full=None))
                yield (
                    name,
                    kind,
                    split,
                    model.fit(train[fitted], labels[fitted]),
                    train,
                    test[: rows or len(test) // 2],
                )

import json
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

from irframe import Explanation
from irframe.cli import main


class Cli:
    """Runs the command in this process, with arguments split at spaces."""

    def run(self, line, *more):
        return CliRunner().invoke(main, [*line.split(), *more], catch_exceptions=False)

    def ok(self, line, *more):
        result = self.run(line, *more)
        assert result.exit_code == 0, result.stderr
        return result.stdout

    def refusal(self, line, *more):
        result = self.run(line, *more)
        assert (result.exit_code, result.stdout) == (2, "")
        assert "--traceback" not in result.stderr
        return result.stderr

    def explanation(self, line, *more):
        return Explanation.from_json(self.ok(f"explain {line} --json --samples 200", *more))

    def records(self, line):
        return [json.loads(each) for each in self.ok(f"explain {line} --samples 200").splitlines()]


@pytest.fixture
def cli(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return Cli()


@pytest.fixture
def table(cli):
    """Writes train.csv and test.csv, which both have the label, and gives the features as pandas reads them."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "age": rng.integers(20, 70, 60),
            "net income": rng.uniform(500, 9000, 60).round(2),
            "job": rng.choice(["clerk", "café owner", "nurse, senior"], 60),
            "opened": (pd.Timestamp("2022-01-01") + pd.to_timedelta(rng.integers(0, 900, 60), "D")).astype(
                str
            ),
            "owner": rng.random(60) < 0.5,
        }
    )
    frame.loc[5, "net income"] = frame.loc[7, "job"] = np.nan
    frame["label"] = np.where((frame["age"] > 40) & (frame["job"] != "clerk"), "good", "bad")
    frame.to_csv("train.csv", index=False)
    frame.head(12).to_csv("test.csv", index=False)
    return pd.read_csv("train.csv").drop(columns="label")


@pytest.fixture
def pipeline(table):
    """Writes model.joblib, which takes the dates as text."""
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["job", "opened"]),
        (SimpleImputer(), ["age", "net income"]),
        remainder="passthrough",
    )
    model = make_pipeline(columns, DecisionTreeClassifier(random_state=0))
    joblib.dump(model.fit(table, pd.read_csv("train.csv")["label"]), "model.joblib")
    return model

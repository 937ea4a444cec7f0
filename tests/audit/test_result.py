import io
import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import irframe
from irframe import audit

HOSTILE = "=[red]$\\frac$\x1b[2J"
ROWS = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 2)), columns=[HOSTILE, "b"])
AUDITS = {
    "occlusion": lambda: audit.occlusion(
        lambda images: images.mean(axis=(1, 2)), [np.eye(8)], segments=[2, 4]
    ),
    "purity": lambda: audit.purity(
        ROWS, first(ROWS), leaves=[2, 4], scope=["global", "local"], instances=2, folds=2
    ),
    "coefficients": lambda: audit.coefficients(first, {HOSTILE: 3, "b": 0}, ROWS),
    "neighbourhood": lambda: audit.neighbourhood(first, ROWS[:2], ROWS, samples=64),
    "compare": lambda: audit.compare(
        first, ROWS[:2], ROWS, specs={HOSTILE: "lime", "_b": "default"}, samples=200
    ),
    "robustness": lambda: audit.robustness(first, {HOSTILE: 3, "b": 0}, ROWS),
}


def first(rows):
    return rows[HOSTILE]


@pytest.mark.parametrize("kind", AUDITS)
def test_every_audit_prints_saves_and_is_drawn_again_from_its_json(kind, tmp_path):
    result = AUDITS[kind]()
    for suffix in ("json", "csv"):
        result.save(tmp_path / f"audit.{suffix}")
    text = (tmp_path / "audit.json").read_text(encoding="utf-8")
    assert json.loads(text, parse_constant=pytest.fail)["kind"] == kind
    assert pd.read_csv(tmp_path / "audit.csv").shape == result.to_frame().shape

    read = audit.Audit.from_json(text)
    assert str(read) == str(result) and "\x1b" not in str(result) and read.spec == result.spec
    figure = read.plot()
    figure.savefig(io.BytesIO(), format="png", dpi=30)  # mathematics in a name would raise here
    if kind in ("coefficients", "compare", "robustness"):
        assert "=[red]$\\frac$" in str(result)
        assert any("=[red]$\\frac$" in each.get_text() for each in figure.findobj(Text))
        assert "'=[red]" in result.to_csv()


def test_what_cannot_be_read_or_written_is_named(tmp_path):
    result = audit.decompose([[1], [0]], [1, 0])
    for call, message in [
        (lambda: result.save(tmp_path / "best.toml"), "End the name"),
        (lambda: result.save(tmp_path / "no" / "audit.json"), "Cannot write"),
        (lambda: result.to_frame("shift"), "Did you mean 'shifts'"),
        (lambda: audit.Audit.from_json("{}"), "not an audit"),
    ]:
        with pytest.raises(irframe.IrframeError, match=message):
            call()
    assert not hasattr(result, "impurity")

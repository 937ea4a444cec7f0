"""The paper's results, with a smaller forest and fewer rows than examples/papers uses."""

import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import train_test_split

from irframe import audit

# S-LIME's gain in fidelity_gL at K = 5, from an independent implementation.
MARGINS = {"adult": 0.038, "german": 0.070, "recidivism": 0.032, "wine-red": 0.046}
CHANGED = {"adult": 0.68, "german": 1.27}


@pytest.mark.parametrize("name", MARGINS)
def test_slime_repeats_the_papers_gain_and_table_3(name, data_dir):
    frame = pd.read_csv(data_dir / f"{name}.csv")
    X, y = frame.iloc[:, :-1], frame.iloc[:, -1]
    words = X.select_dtypes(exclude="number").columns.tolist()
    X = X.assign(**{column: X[column].astype("category").cat.codes for column in words})
    train, test, labels, _ = train_test_split(X, y, test_size=0.15, random_state=0)
    model = RandomForestClassifier(40, random_state=0).fit(train[:8000], labels[:8000])

    settings = {"samples": 1000, "categorical": words}
    result = audit.compare(
        model, test[:16], train, specs=["lime", "slime"], top=5, reruns=0, fresh=16, **settings
    )
    gain = result.to_frame().query("measure == 'fidelity_gL' and spec == 'slime'").iloc[0]
    assert gain["difference_low"] > 0
    assert gain["difference"] == pytest.approx(MARGINS[name], abs=0.025)
    if name in CHANGED:
        drawn = audit.neighbourhood(model, test[:40], train, samplers=["marginal", "slime"], **settings)
        assert drawn.changed["slime"] == pytest.approx(CHANGED[name], rel=0.2)

"""The model that is explained is the user's own."""

import numpy as np
import pytest
from sklearn.feature_extraction import DictVectorizer

import irframe


@pytest.mark.parametrize("padding", [0, 2500], ids=["narrow", "wide"])
@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr"])
def test_a_sparse_row_keeps_its_stored_zeros_and_gains_none(layout, padding):
    xgboost, rng = pytest.importorskip("xgboost"), np.random.default_rng(0)
    people = [
        {"age": rng.random()} | ({} if index % 5 == 1 else {"debts": index % 5 // 2}) for index in range(200)
    ]
    data = DictVectorizer().fit_transform(people)
    data.resize(200, 2 + padding)
    model = xgboost.XGBClassifier(n_estimators=8, n_jobs=1).fit(data, ["debts" not in one for one in people])
    own = model.predict_proba(data[:3])  # a stored zero, no value, and a 1
    assert own.argmax(axis=1).tolist() == [0, 1, 0]
    given = data.tobsr((1, 1)) if layout == "bsr" else data.asformat(layout)
    explanations = irframe.Explainer(model, given).explain_many(data[:3], target=1)
    assert [e.prediction for e in explanations] == pytest.approx(own[:, 1])
    assert (
        max(abs(effect.weight) for effect in explanations[2].effects) < 0.01
    )  # the data's zeros are stored too
    for e in explanations:
        assert irframe.verify(irframe.Explanation.from_json(e.to_json()), model, data=given)

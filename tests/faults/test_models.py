"""The model that is explained is the user's own."""

import joblib
import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn import ensemble
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

import irframe
from irframe.cli.models import load_model
from tests.models.networks import WORDS, text_pipeline
from tests.recording import normal, weights
from tests.views import views

X = pd.DataFrame(normal(300, 3), columns=["pay", "age", "debt"])
Y = np.where(X["debt"] + normal(300, 1, seed=1)[:, 0] > 0.5, "bad", "good")
PHOTO = np.random.default_rng(0).integers(256, size=(32, 32, 3), dtype=np.uint8)
HALVES = "grid:rows=1,columns=2"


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


def test_a_margin_is_named_as_a_score():
    model = LinearSVC().fit(X, Y)
    e = irframe.explain(model, X[:1], X)
    assert e.prediction == pytest.approx(model.decision_function(X[:1])[0])
    assert all("score" in text and "probability" not in text for text in views(e))


def test_a_mild_outlier_is_explained_by_its_odd_column():
    model = ensemble.IsolationForest(n_estimators=30, random_state=0).fit(X)
    e = irframe.explain(model, [0, 0, 1.6], X)
    assert e.decision == 1 and min(weights(e), key=weights(e).get) == "debt"
    assert weights(e)["debt"] < -0.02


def test_a_lone_logit_gets_a_sigmoid_even_where_it_has_two_classes():
    model = LogisticRegression().fit(X, Y)
    e = irframe.explain(model.decision_function, X[:1], X, outputs="logits", target="good")
    assert e.prediction == pytest.approx(model.predict_proba(X[:1])[0, 1])


@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: model,
        lambda model: make_pipeline(StandardScaler(), model),
        lambda model: GridSearchCV(make_pipeline(StandardScaler(), model), {}, cv=2),
    ],
    ids=["alone", "pipeline", "search"],
)
@pytest.mark.parametrize(
    "model",
    [
        FixedThresholdClassifier(LogisticRegression(), threshold=0.2, pos_label="bad"),
        FixedThresholdClassifier(LinearSVC(), threshold=-0.4, pos_label="bad"),
        FixedThresholdClassifier(LogisticRegression(), threshold=1, response_method="decision_function"),
        TunedThresholdClassifierCV(LogisticRegression(), cv=2),
    ],
)
def test_a_models_own_cut_off_is_shown_and_parts_its_decisions(model, wrap):
    explainer = irframe.Explainer(wrap(sklearn.clone(model)).fit(X, Y), X, samples=32)
    cut_off = explainer.explain(X[:1]).threshold
    explanations = explainer.explain_many(X[:30], cut_off.target)
    assert {e.decision for e in explanations} == {"bad", "good"}
    assert all((e.prediction >= cut_off.value) == (e.decision == cut_off.target) for e in explanations)
    assert f'cut-off for "{cut_off.target}" is {cut_off.value:g}' in views(explanations[0], figures=False)[0]


@pytest.mark.parametrize("classes", [["1", "2", "3"], [2, 1, 7]])
def test_a_number_that_could_be_a_name_is_never_taken_for_a_position(classes):  # 615
    with pytest.raises(irframe.IrframeError, match="3 class names"):
        irframe.explain(lambda rows: np.digitize(rows["pay"], [-0.5, 0.5]), X[:1], X, classes=classes)


def test_labels_without_names_are_not_explained_as_amounts():
    with pytest.raises(irframe.IrframeError, match="Name them all in classes="):
        irframe.explain(lambda rows: np.digitize(rows["pay"], [-0.5, 0.5]), X[:1], X, outputs="labels")


def test_a_target_picks_one_of_several_labels():  # 374
    model, row = OneVsRestClassifier(LogisticRegression()).fit(X, X.to_numpy() > 0), [1.5, 0.5, -1]
    e = irframe.explain(model, row, X, target=2, spec="rules")
    assert e.decision is False and 'rules out "2" and gives it probability 0.0' in views(e, figures=False)[0]
    assert model.predict(pd.DataFrame([e.counterfactuals[0].instance], columns=X.columns))[0, 2]
    assert irframe.verify(irframe.explain(model, row, X), model, data=X)
    own = weights(irframe.explain(model, row, X, target=2))
    assert weights(irframe.explain(lambda rows: model.predict_proba(rows), row, X, target=2)) == own


def test_statsmodels_constant_is_named_if_the_data_lacks_it():
    api = pytest.importorskip("statsmodels.api")
    with pytest.raises(irframe.IrframeError, match="lacks columns that OLS was fitted on: const"):
        irframe.explain(api.OLS(X["pay"], api.add_constant(X)).fit(), X[:1], X)


def test_logits_that_begin_within_0_and_1_are_still_refused():
    def logits(texts):
        return [[0.2, 0.3] if text == "a b" else [-2, 3] for text in texts]

    with pytest.raises(irframe.IrframeError, match="outputs='logits'"):
        irframe.explain(logits, "a b", batch_size=1)


@pytest.mark.parametrize("family", ["ConvBert", "Bert"])
@pytest.mark.parametrize("spread", [0.02, 0.5])
def test_padding_is_used_only_where_it_changes_nothing(family, spread):
    pipeline, shapes = text_pipeline({"embedding_size": 16, "initializer_range": spread}, family), []

    def own(texts):
        return pipeline(texts, top_k=None)

    text = "not bad film good film"
    expected = [effect.weight for effect in irframe.explain(own, text, target="ant").effects]
    pipeline.model.register_forward_pre_hook(
        lambda _, args, named: shapes.append(named["input_ids"].shape), with_kwargs=True
    )
    for batch_size in (1, 7, None):
        shapes.clear()
        e = irframe.explain(pipeline, text, target="ant", batch_size=batch_size)
        assert [effect.weight for effect in e.effects] == pytest.approx(expected, abs=3e-6 * spread + 1e-7)
    assert len(shapes) < (14 if family == "Bert" else 24)  # for 32 texts


def test_texts_go_one_by_one_to_a_network_that_mixes_a_batch():
    pipeline = text_pipeline()
    pipeline.model.classifier.register_forward_pre_hook(lambda _, args: args[0] / args[0].std())
    (own,) = pipeline("not bad film")
    assert irframe.explain(pipeline, "not bad film").prediction == pytest.approx(own["score"], abs=1e-6)


RELATIVE = {"relative_attention": True, "position_biased_input": False, "pooler_hidden_size": 16}


@pytest.mark.filterwarnings("ignore:.*torch.jit.script")
@pytest.mark.parametrize(
    ("family", "config", "settings", "words"),
    [
        ("DebertaV2", RELATIVE, {}, 30),
        ("DebertaV2", RELATIVE, {"truncation": True}, 10),
        ("DebertaV2", {"pooler_hidden_size": 16}, {}, 14),
        ("Llama", {}, {}, 30),
        ("Bert", {}, {}, 14),
        ("Roberta", {}, {}, 13),
        ("GPT2", {}, {}, 14),
    ],
)
def test_a_text_is_cut_only_where_the_pipeline_cuts_it_or_can_take_no_more(family, config, settings, words):
    pipeline, text = text_pipeline(config, family, **settings), np.random.default_rng(0).choice(WORDS, 30)
    e = irframe.explain(pipeline, " ".join(text), samples=64)
    (own,) = pipeline(" ".join(text[:words]))
    assert (len(e.effects), e.prediction) == (words, pytest.approx(own["score"], abs=1e-5))


@pytest.mark.parametrize(
    ("build", "cause"),
    [
        (lambda models, timm: models.resnet18(num_classes=10), "not one of torchvision's ImageNet"),
        (lambda models, timm: models.resnet.ResNet(models.resnet.BasicBlock, [1] * 4), "not one of"),
        (lambda models, timm: models.mobilenet_v2(), "IMAGENET1K_V1 and .*IMAGENET1K_V2"),
        (lambda models, timm: timm.create_model("test_resnet", in_chans=1), "takes 1 channel"),
    ],
)
def test_preprocessing_is_never_guessed(build, cause):
    module = build(pytest.importorskip("torchvision.models"), pytest.importorskip("timm"))
    with pytest.raises(irframe.IrframeError, match=rf"{cause}.*irframe\.with_transform\(model, transform\)"):
        irframe.explain(module, PHOTO, segmenter=HALVES)


def test_a_float_tensor_needs_no_preprocessing_to_be_known():
    torch, models = pytest.importorskip("torch"), pytest.importorskip("torchvision.models")
    module, image = (
        models.squeezenet1_1(num_classes=10).eval(),
        torch.tensor(PHOTO / 255).float().permute(2, 0, 1),
    )
    own = module(image[None]).softmax(dim=1).max().item()
    assert irframe.explain(module, image, segmenter=HALVES).prediction == pytest.approx(own, rel=1e-5)


def test_a_module_that_is_trained_between_explanations_keeps_no_stale_cache():
    torch, timm = pytest.importorskip("torch"), pytest.importorskip("timm")
    torch.manual_seed(0)
    sizes = {"embed_dims": (8, 8), "depths": (1, 1), "num_heads": (1, 1), "window_sizes": (2, 2)}
    module, image = timm.models.tiny_vit.TinyVit(num_classes=3, **sizes), torch.rand(3, 32, 32)
    irframe.explain(module, image, segmenter=HALVES, outputs="values")
    for parameter in module.parameters():
        parameter.data += torch.randn_like(parameter)
    e = irframe.explain(module, image, segmenter=HALVES, outputs="values", target=0)
    assert all(part.training for part in module.modules())
    assert e.prediction == pytest.approx(module.eval()(image[None])[0, 0].item(), rel=1e-5)


def test_an_exported_module_has_no_modes_to_change():
    torch = pytest.importorskip("torch")
    module, rows = torch.nn.Linear(3, 1), torch.tensor(X.to_numpy()).float()
    exported = torch.export.export(module, (rows,), dynamic_shapes=[{0: torch.export.Dim.AUTO}]).module()
    assert irframe.explain(exported, rows[0], rows).prediction == pytest.approx(
        module(rows[0]).item(), abs=1e-6
    )


@pytest.mark.parametrize("backend", ["loky", "threading"])
def test_workers_have_scikit_learns_settings(backend):
    with sklearn.config_context(transform_output="pandas"), joblib.parallel_config(backend):
        by_name = make_column_transformer(("passthrough", ["debt"]))
        model = make_pipeline(StandardScaler(), by_name, LogisticRegression()).fit(X, Y)
        for given in (model, lambda rows: model.predict_proba(rows)):
            explanations = irframe.Explainer(given, X, samples=32).explain_many(X[:20], n_jobs=2)
            assert [e.prediction for e in explanations] == pytest.approx(
                model.predict_proba(X[:20]).max(axis=1)
            )


@pytest.mark.parametrize(
    "model",
    [
        ensemble.VotingClassifier([("a", LogisticRegression())], voting="soft"),
        ensemble.StackingClassifier([("a", LogisticRegression())], cv=2),
        TunedThresholdClassifierCV(LogisticRegression(), cv=2),
        ensemble.HistGradientBoostingClassifier(max_iter=3, categorical_features=["age"]),
    ],
    ids=lambda model: type(model).__name__,
)
def test_an_ordinary_skops_file_loads(model, tmp_path):
    data = X.assign(age=np.digitize(X["age"], [-1, 0, 1]))
    pytest.importorskip("skops.io").dump(model.fit(data, Y), tmp_path / "model.skops")
    assert np.array_equal(
        load_model(str(tmp_path / "model.skops")).predict_proba(data), model.predict_proba(data)
    )

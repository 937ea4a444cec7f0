"""For every kind of model, `prediction` and `decision` are what its own library says."""

import warnings

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from skimage.data import chelsea
from sklearn import cluster, ensemble, linear_model, mixture, multiclass, multioutput, svm
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, TunedThresholdClassifierCV
from sklearn.neighbors import LocalOutlierFactor
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import irframe
from tests.models.networks import image_pipeline, text_pipeline
from tests.recording import normal

need = pytest.importorskip
Logistic = linear_model.LogisticRegression

X = pd.DataFrame(normal(120, 3), columns=["pay", "age", "debt"])
AMOUNT = (X["pay"] - X["debt"] / 2 + normal(120, 1, seed=1)[:, 0]).to_numpy()
CODES = np.digitize(AMOUNT, [-0.6, 0.6])
YES = (AMOUNT > 0.5).astype(int)
TWO, THREE = np.array(["good", "bad"])[YES], np.array(["low", "mid", "high"])[CODES]
FLAGS = np.c_[YES, X["age"] > 0, X["debt"] > 0].astype(int)
ROWS = X[:12]
TEXTS = ["not bad film", "good", "film film not good"]
PHOTOS = [Image.fromarray(chelsea()[::4, ::4]), Image.fromarray(chelsea()[:90, :60])]


def case(model, outputs, decisions=None, *, units, classes=None, instances=ROWS, settings=()):
    """`outputs` has a column for each of `classes`, or is what is explained by default."""
    return model, np.asarray(outputs, float), decisions, units, classes, instances, dict(settings)


def classifier(model, y=THREE, method="predict_proba", units="probability", **settings):
    outputs, decisions = getattr(model.fit(X, y), method)(ROWS), model.predict(ROWS)
    classes = getattr(model, "classes_", range(3)) if outputs.ndim == 2 else None
    return case(model, outputs, np.ravel(decisions), units=units, classes=classes, **settings)


def scorer(model, y=TWO):
    return classifier(model, y, "decision_function", "score")


def labeller(model, labels, classes, **settings):
    flags = np.equal.outer(np.asarray(labels, object), np.asarray(classes, object))
    return case(model, flags, labels, units="label", classes=classes, **settings)


def clusterer(model):
    return labeller(model.fit(X), model.predict(ROWS), range(3))


def multilabel(model, method="predict_proba", units="probability"):
    outputs = getattr(model.fit(X, FLAGS), method)(ROWS)
    outputs = np.array(outputs)[..., 1].T if isinstance(outputs, list) else outputs
    return case(model, outputs, model.predict(ROWS) == 1, units=units, classes=range(3))


def regressor(model, y=AMOUNT, **options):
    outputs = model.fit(X, y, **options).predict(ROWS)
    return case(model, outputs, units="value", classes=range(y.shape[1]) if y.ndim == 2 else None)


def likeliest(model, outputs, classes, units="probability", **settings):
    decisions = np.asarray(classes, object)[np.argmax(np.asarray(outputs), axis=1)]
    return case(model, outputs, decisions, units=units, classes=classes, **settings)


def method_of(made, name):
    return getattr(made[0], name), *made[1:]


def cautious(estimator=None, **options):
    return FixedThresholdClassifier(
        estimator or Logistic(), **{"threshold": 0.2, "pos_label": "bad"} | options
    )


def lightgbm(kind="Classifier", **options):
    return getattr(need("lightgbm"), f"LGBM{kind}")(n_estimators=4, verbose=-1, n_jobs=1, **options)


def xgboost(kind="Classifier", **options):
    return getattr(need("xgboost"), f"XGB{kind}")(n_estimators=3, n_jobs=1, **options)


def catboost(kind="Classifier", **options):
    options |= {"iterations": 4, "depth": 2, "verbose": 0, "allow_writing_files": False, "thread_count": 1}
    return getattr(need("catboost"), f"CatBoost{kind}")(**(options if kind else {"params": options}))


def cautious_catboost():
    model = catboost().fit(X, TWO)
    model.set_probability_threshold(0.7)
    return case(
        model, model.predict_proba(ROWS), model.predict(ROWS), units="probability", classes=model.classes_
    )


def bare_catboost():
    model = catboost("", loss_function="MultiClass").fit(X, THREE)
    return likeliest(model, model.predict(ROWS), model.classes_, "score")


def lightgbm_booster(y, units, **options):
    booster = lightgbm(**options).fit(X, y).booster_
    outputs = booster.predict(ROWS)
    return (
        case(booster, outputs, units=units)
        if units == "value"
        else likeliest(booster, outputs, range(3), units)
    )


def xgboost_booster(objective, y, **options):
    module = need("xgboost")
    booster = module.train({"objective": objective, "nthread": 1, **options}, module.DMatrix(X, y), 3)
    outputs = booster.predict(module.DMatrix(ROWS))
    if objective in ("multi:softmax", "binary:hinge"):
        return labeller(booster, outputs, range(y.max() + 1))
    return (
        likeliest(booster, outputs, range(3)) if outputs.ndim == 2 else case(booster, outputs, units="value")
    )


def statsmodels(name, y, classes=None):
    """The data's columns come in another order than the model's."""
    api = need("statsmodels.miscmodels.ordinal_model" if name == "OrderedModel" else "statsmodels.api")
    return fitted_statsmodels(getattr(api, name)(y, X.iloc[:, ::-1]), ROWS.iloc[:, ::-1], classes)


def formula(name, y, classes=None):
    model = getattr(need("statsmodels.formula.api"), name)("y ~ debt + I(pay ** 2)", X.assign(y=y))
    return fitted_statsmodels(model, ROWS, classes)


def fitted_statsmodels(model, rows, classes):
    results = model.fit(disp=0)
    outputs = results.predict(rows)
    return likeliest(results, outputs, classes) if classes else case(results, outputs, units="value")


def text_estimator(last):
    model = make_pipeline(TfidfVectorizer(), last).fit(TEXTS, ["a", "b", "a"])
    return case(model, model.decision_function(TEXTS), model.predict(TEXTS), units="score", instances=TEXTS)


def network(build, prepare, instances, names=range(3), wrap=lambda module: module, **settings):
    torch = need("torch")
    torch.manual_seed(0)
    module = build()
    with torch.no_grad():
        outputs = module.eval()(prepare(module)).double().softmax(dim=1)
    return likeliest(wrap(module.train()), outputs, names, instances=instances, **settings)


def perceptron():
    torch = need("torch")

    def build():
        return torch.nn.Sequential(torch.nn.Linear(3, 3), torch.nn.BatchNorm1d(3), torch.nn.Dropout())

    return network(
        build, lambda _: torch.tensor(ROWS.to_numpy()).float(), ROWS, settings={"outputs": "logits"}
    )


def embedding(hold):
    torch, ids = need("torch"), np.random.default_rng(0).integers(50, size=(60, 4))

    def build():
        return torch.nn.Sequential(torch.nn.Embedding(50, 2), torch.nn.Flatten(), torch.nn.Linear(8, 3))

    data = torch.tensor(ids) if hold == "tensor" else hold(ids)
    return network(
        build, lambda _: torch.tensor(ids[:4]), data[:4], settings={"data": data, "outputs": "logits"}
    )


def photos(transform):
    return need("torch").stack([transform(photo) for photo in PHOTOS])


def timm():
    module = need("timm")

    def prepare(model):
        return photos(module.data.create_transform(**module.data.resolve_model_data_config(model)))

    return network(lambda: module.create_model("test_resnet", num_classes=3), prepare, PHOTOS)


def torchvision(wrap=lambda module: module):
    models = need("torchvision.models")
    weights = models.SqueezeNet1_1_Weights.DEFAULT
    names = weights.meta["categories"]
    return network(models.squeezenet1_1, lambda _: photos(weights.transforms()), PHOTOS, names, wrap)


def compiled_in_parallel(module):
    torch = need("torch")
    return torch.nn.DataParallel(torch.compile(module, backend="eager"))


def told(transform=None):
    """A network whose preprocessing only its user knows."""
    models = need("torchvision.models")
    weights = models.MobileNet_V2_Weights.IMAGENET1K_V1
    return network(
        lambda: models.squeezenet1_1(num_classes=3),
        lambda _: photos(transform or weights.transforms()),
        PHOTOS,
        wrap=lambda module: irframe.with_transform(module, transform or weights),
    )


def small_transform():
    transforms = need("torchvision.transforms")
    return transforms.Compose([transforms.Resize((32, 32)), transforms.ToTensor()])


def pipeline(model, units="probability", flags=False):
    instances = TEXTS if model.task == "text-classification" else PHOTOS
    names = list(model.model.config.id2label.values())
    scores = [{entry["label"]: entry["score"] for entry in model(one, top_k=len(names))} for one in instances]
    outputs = np.array([[row[name] for name in names] for row in scores])
    if units == "probability" and not flags:
        return likeliest(model, outputs, names, instances=instances)
    return case(
        model, outputs, outputs >= 0.5 if flags else None, units=units, classes=names, instances=instances
    )


def subclass(make, step):
    """A pipeline that calibrates its scores, or one that edits its text."""
    stock = type(make())

    class Calibrated(stock):
        def postprocess(self, outputs, **options):
            return super().postprocess({"logits": outputs["logits"] / 4}, **options)

    class Editing(stock):
        def preprocess(self, text, **options):
            return super().preprocess(text.replace("not good", "bad"), **options)

    return pipeline(make(pipeline_class=Calibrated if step == "postprocess" else Editing))


def chances(rows):
    powers = np.exp(rows.to_numpy())
    return powers / powers.sum(axis=1, keepdims=True)


def positions(rows):
    return np.digitize(rows["pay"], [-0.5, 0.5])


def coded(function, names):
    return labeller(function, np.array(names)[positions(ROWS)], names, settings={"classes": names})


def sigmoids(rows):
    return 1 / (1 + np.exp(-rows.to_numpy()))


ONE_VALUE = {"id2label": {0: "stars"}, "problem_type": "regression"}
SEVERAL = {"problem_type": "multi_label_classification"}
MODELS = {
    "LogisticRegression": lambda: classifier(Logistic()),
    "LinearRegression": lambda: regressor(linear_model.LinearRegression()),
    "Ridge of two targets": lambda: regressor(linear_model.Ridge(), np.c_[AMOUNT, -AMOUNT]),
    "pipeline": lambda: classifier(make_pipeline(StandardScaler(), Logistic())),
    "text pipeline": lambda: text_estimator(svm.LinearSVC()),
    "search": lambda: classifier(GridSearchCV(Logistic(), {"C": [0.1, 1]}, cv=2)),
    "fixed threshold": lambda: classifier(cautious(), TWO),
    "fixed threshold on a score": lambda: scorer(cautious(threshold=-1, response_method="decision_function")),
    "tuned threshold": lambda: classifier(TunedThresholdClassifierCV(Logistic(), cv=2), TWO),
    "frozen": lambda: classifier(FrozenEstimator(cautious().fit(X, TWO)), TWO),
    "SVC with probabilities": lambda: classifier(svm.SVC(C=0.05, probability=True, random_state=0), TWO),
    "SVC of pairs": lambda: labeller(
        model := svm.SVC(decision_function_shape="ovo").fit(X, THREE), model.predict(ROWS), model.classes_
    ),
    "LinearSVC": lambda: scorer(svm.LinearSVC()),
    "LinearSVC of three classes": lambda: scorer(svm.LinearSVC(), THREE),
    "bound decision_function": lambda: method_of(scorer(Logistic()), "decision_function"),
    "bound predict_proba": lambda: method_of(classifier(cautious(), TWO), "predict_proba"),
    "hard voting": lambda: labeller(
        model := ensemble.VotingClassifier([("a", Logistic())]).fit(X, THREE),
        model.predict(ROWS),
        model.classes_,
    ),
    "KMeans": lambda: clusterer(cluster.KMeans(3, random_state=0)),
    "Birch": lambda: clusterer(cluster.Birch()),
    "search for clusters": lambda: clusterer(
        GridSearchCV(cluster.KMeans(random_state=0), {"n_clusters": [3]})
    ),
    "GaussianMixture": lambda: classifier(mixture.GaussianMixture(3, random_state=0)),
    "a mixture's predict": lambda: method_of(
        clusterer(mixture.GaussianMixture(3, random_state=0)), "predict"
    ),
    "IsolationForest": lambda: scorer(ensemble.IsolationForest(n_estimators=5, random_state=0)),
    "OneClassSVM in a pipeline": lambda: scorer(make_pipeline(StandardScaler(), svm.OneClassSVM())),
    "LocalOutlierFactor": lambda: scorer(LocalOutlierFactor(novelty=True, contamination=0.4)),
    "multi-label forest": lambda: multilabel(ensemble.RandomForestClassifier(4, random_state=0)),
    "multi-label MLP": lambda: multilabel(MLPClassifier((4,), max_iter=5, random_state=0)),
    "multi-label one against the rest": lambda: multilabel(multiclass.OneVsRestClassifier(Logistic())),
    "multi-label chain": lambda: multilabel(multioutput.ClassifierChain(Logistic(), order=[2, 0, 1])),
    "multi-label scores": lambda: multilabel(linear_model.RidgeClassifier(), "decision_function", "score"),
    "multi-label labels": lambda: multilabel(
        multioutput.MultiOutputClassifier(svm.SVC()), "predict", "label"
    ),
    "LGBMClassifier": lambda: classifier(lightgbm()),
    "LGBMClassifier, one against all": lambda: classifier(lightgbm(objective="multiclassova"), units="score"),
    "LGBMRegressor": lambda: regressor(lightgbm("Regressor")),
    "LightGBM Booster": lambda: lightgbm_booster(CODES, "probability"),
    "LightGBM Booster of two classes": lambda: lightgbm_booster(YES, "value"),
    "LightGBM Booster, one against all": lambda: lightgbm_booster(CODES, "score", objective="ova"),
    "XGBClassifier": lambda: classifier(xgboost(objective="multi:softmax"), CODES),
    "XGBClassifier of raw logits": lambda: classifier(
        xgboost(objective="binary:logitraw"), YES, units="score"
    ),
    "XGBClassifier with a hinge": lambda: labeller(
        model := xgboost(objective="binary:hinge").fit(X, YES), model.predict(ROWS), [0, 1]
    ),
    "multi-label XGBClassifier in a pipeline": lambda: multilabel(make_pipeline(StandardScaler(), xgboost())),
    "XGBRegressor": lambda: regressor(xgboost("Regressor")),
    "softmax Booster": lambda: xgboost_booster("multi:softmax", CODES, num_class=3),
    "softprob Booster": lambda: xgboost_booster("multi:softprob", CODES, num_class=3),
    "hinge Booster": lambda: xgboost_booster("binary:hinge", YES),
    "gblinear Booster": lambda: xgboost_booster("binary:logistic", YES, booster="gblinear"),
    "booster.predict": lambda: method_of(xgboost_booster("reg:squarederror", AMOUNT), "predict"),
    "booster.inplace_predict": lambda: method_of(xgboost_booster("binary:hinge", YES), "inplace_predict"),
    "CatBoostClassifier": lambda: classifier(catboost()),
    "CatBoostClassifier with a threshold": cautious_catboost,
    "CatBoostClassifier, one against all": lambda: classifier(
        catboost(loss_function="MultiClassOneVsAll"), units="score"
    ),
    "multi-label CatBoostClassifier": lambda: multilabel(catboost(loss_function="MultiLogloss")),
    "CatBoostRegressor": lambda: regressor(catboost("Regressor")),
    "CatBoostRanker": lambda: regressor(catboost("Ranker"), CODES, group_id=np.arange(120) // 10),
    "CatBoost": bare_catboost,
    "OLS": lambda: statsmodels("OLS", AMOUNT),
    "Logit": lambda: statsmodels("Logit", YES),
    "MNLogit": lambda: statsmodels("MNLogit", CODES + 1, [1, 2, 3]),
    "MNLogit of words": lambda: statsmodels("MNLogit", pd.Series(THREE), ["high", "low", "mid"]),
    "OrderedModel": lambda: statsmodels("OrderedModel", 5 * CODES, [0, 5, 10]),
    "a formula": lambda: formula("glm", AMOUNT),
    "a formula's predict": lambda: method_of(formula("mnlogit", CODES + 1, [1, 2, 3]), "predict"),
    "torch module": perceptron,
    "embedding of an array": lambda: embedding(np.asarray),
    "embedding of a frame": lambda: embedding(pd.DataFrame),
    "embedding of a tensor": lambda: embedding("tensor"),
    "timm": timm,
    "torchvision": torchvision,
    "torchvision, compiled and in parallel": lambda: torchvision(compiled_in_parallel),
    "torchvision with weights": told,
    "torchvision with a transform": lambda: told(small_transform()),
    "text classification": lambda: pipeline(text_pipeline()),
    "text regression": lambda: pipeline(text_pipeline(ONE_VALUE), "value"),
    "multi-label text": lambda: pipeline(text_pipeline(SEVERAL), flags=True),
    "calibrated text": lambda: subclass(text_pipeline, "postprocess"),
    "edited text": lambda: subclass(text_pipeline, "preprocess"),
    "image classification": lambda: pipeline(image_pipeline()),
    "image regression": lambda: pipeline(image_pipeline(ONE_VALUE), "value"),
    "calibrated images": lambda: subclass(image_pipeline, "postprocess"),
    "function of probabilities": lambda: likeliest(chances, chances(ROWS), range(3)),
    "function of one value": lambda: case(lambda rows: rows["pay"], ROWS["pay"], units="value"),
    "function of separate chances": lambda: case(sigmoids, sigmoids(ROWS), units="value", classes=range(3)),
    "function of positions": lambda: coded(positions, ["low", "mid", "high"]),
    "function of positions as floats": lambda: coded(
        lambda rows: positions(rows) / 1, ["low", "mid", "high"]
    ),
    "function of numbered classes": lambda: coded(lambda rows: positions(rows) + 1, ["1", "2", "3"]),
}


@pytest.mark.filterwarnings("ignore:X does not have valid feature names.*LocalOutlierFactor")
@pytest.mark.parametrize("name", MODELS)
def test_the_prediction_and_the_decision_are_the_librarys_own(name):
    with warnings.catch_warnings(action="ignore"):
        model, outputs, decisions, units, classes, instances, settings = MODELS[name]()
    if instances is PHOTOS:
        settings["segmenter"] = "grid:rows=1,columns=2"
    elif instances is not TEXTS:
        settings = {"data": X, "samples": 32} | settings
    explainer = irframe.Explainer(model, **settings)
    for target in [None, *([] if classes is None else [list(classes)[-1]])]:
        for row, e in enumerate(explainer.explain_many(instances, target)):
            place = () if classes is None else list(classes).index(e.target)
            assert (e.prediction, e.units) == (pytest.approx(outputs[row][place], rel=1e-5, abs=1e-6), units)
            own = None if decisions is None else decisions[row]
            assert e.decision == (own[place] if np.ndim(own) else own)
            if target is None and units == "probability" and not np.ndim(own):
                assert e.target == own

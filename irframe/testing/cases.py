"""For each kind of component: small, awkward inputs, and what its protocol asks of the output."""

from collections.abc import Callable, Generator, Iterator, Sequence
from functools import partial
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np

from irframe.api.arrays import Floats, Ints
from irframe.api.cells import Cell, Evidence
from irframe.api.choice import Choice, capabilities_of
from irframe.api.fitting import Design, Fit, answered
from irframe.api.sampling import REPLICATES, Draws, Geometry, Locality, Sample
from irframe.api.table import Column, Table
from irframe.composition.choice import METHODS
from irframe.composition.modalities import installed
from irframe.composition.pairing import serves

_TEXTS = (
    "Not bad at all, really. It didn't drag;\nI'd go again 👍🏽!",
    "word",
    "这部电影很好。 فيلم جيد  cafe\u0301",
    "?!",
)


class Case(NamedTuple):
    """One call of a component: `verify(call(component, *arguments), *arguments)`."""

    about: str
    arguments: tuple[Any, ...]
    call: Callable[..., Any]
    verify: Callable[..., None]


def expect(holds: object, rule: str) -> None:
    if not holds:
        raise AssertionError(f"it must {rule}.")


def cases_for(kind: str, component: Any, example: Any) -> list[Case]:
    def call(component: Any, given: Any, *others: Any) -> Any:
        around = given.around if kind == "surrogate" else given
        if (prepare := capabilities_of(kind, component).prepare) and around.table is not None:
            draws = Draws(count=512, room=512) if kind == "surrogate" else others[0]
            component = prepare(around.table, _predict, draws)
        result = getattr(component, METHODS[kind])(given, *others)
        if kind != "surrogate" or not isinstance(result, Generator):
            return result
        answer = _predict if around.table else partial(_from_masks, strength=np.ptp(given.target) > 0)
        return answered(result, lambda points: answer(points)[:, [given.column]])

    make, verify = _KINDS[kind]
    return [Case(about, tuple(arguments), call, verify) for about, *arguments in make(component, example)]


def explain_with(choice: Choice, example: Any) -> None:
    """Explain a simple model with the component, in each modality that it serves."""
    import pandas as pd

    from irframe.explainer import explain

    settings: dict[str, Any] = {choice.kind: choice, "max_queries": 1000}
    if choice.can.learns_from == "nothing":
        settings["surrogate"] = "tree"
    modalities = serves(choice.kind, choice.can)
    if "image" in modalities:
        explain(lambda images: images.mean(axis=(1, 2, 3)), _images(example)[0], channels="last", **settings)
    if "text" in modalities:
        explain(lambda texts: np.array([len(text) / 100 for text in texts]), example or _TEXTS[0], **settings)
    if "table" in modalities:
        table = _table()
        data = pd.DataFrame(table.rows, columns=[column.name for column in table.columns])
        data = data.astype({"age": int, "job": int}).astype({"job": "category"})
        explain(lambda rows: _predict(rows.to_numpy(float)), data.iloc[[0]], data=data, **settings)


def _rng() -> np.random.Generator:
    return np.random.default_rng(0)


def _images(example: Any) -> list[Floats]:
    if example is not None:
        return [np.atleast_3d(np.asarray(example, np.float32))]
    blocks = _rng().random((3, 4, 3)).repeat(12, axis=0).repeat(12, axis=1)
    photo = 0.9 * blocks + 0.1 * _rng().random(blocks.shape)
    images = [photo, photo[:30, :20, :1], _rng().random((2, 4, 5)), np.full((16, 16, 3), 0.5)]
    return [image.astype(np.float32) for image in images]


def _table() -> Table:
    rng = _rng()
    rows = np.column_stack(
        [rng.integers(18, 80, 300), rng.lognormal(3, 1, 300), rng.integers(3, size=300), np.ones(300)]
    )
    rows[1::10, 1] = np.nan
    rows[2, 0] = 99
    columns = (Column("age", "integer"), Column("income"), Column("job", "category", 3), Column("constant"))
    return Table(columns, rows)


def _rows(table: Table) -> list[tuple[str, Floats]]:
    about = ("an ordinary row", "a row with a missing value", "a row with a column's highest value")
    return [(words, row.copy()) for words, row in zip(about, table.rows, strict=False)]


def _predict(rows: Floats) -> Floats:
    chance = 0.1 + 0.5 * (rows[:, 0] > 45) + 0.3 * (rows[:, 2] == 1)
    return np.column_stack([1 - chance, chance])


def _from_masks(masks: Any, strength: float) -> Floats:
    chance = 0.3 + strength * (0.5 * masks[:, 0] - 0.2 * masks[:, 2])
    return np.column_stack([1 - chance, chance])


def _segmenter_inputs(component: Any, example: Any) -> Iterator[tuple[Any, ...]]:
    for image in _images(example):
        yield f"an image of shape {image.shape}", image


def _verify_labels(labels: Any, image: Floats) -> None:
    expect(np.shape(labels) == image.shape[:2], f"return labels of shape (H, W), not {np.shape(labels)}")
    expect(np.asarray(labels).dtype.kind in "biu", f"return integer labels, not {np.asarray(labels).dtype}")


def _occluder_inputs(component: Any, example: Any) -> Iterator[tuple[Any, ...]]:
    for about, image in _segmenter_inputs(component, example):
        rows, columns = np.indices(image.shape[:2])
        quadrants = rows * 2 // image.shape[0] * 2 + columns * 2 // image.shape[1]
        yield about, image, np.unique(quadrants, return_inverse=True)[1].reshape(rows.shape), _rng()
    yield f"{about} that is one segment", image, np.zeros(image.shape[:2], np.uint8), _rng()


def _verify_fill(filled: Any, image: Floats, segments: Ints, rng: object) -> None:
    filled = np.asarray(filled)
    sides = zip(filled.shape[::-1], image.shape[::-1], strict=False)
    fits = filled.ndim <= 3 and all(side in (1, wanted) for side, wanted in sides)
    expect(fits, f"return an array that broadcasts to (H, W, C), not one of shape {filled.shape}")
    expect(filled.dtype.kind in "biuf" and ((filled >= 0) & (filled <= 1)).all(), "return numbers in 0..1")


def _tokeniser_inputs(component: Any, example: Any) -> Iterator[tuple[Any, ...]]:
    for text in _TEXTS if example is None else [example]:
        yield f"the text {text!r}", text


def _verify_tokens(tokens: Any, text: str) -> None:
    nested = isinstance(tokens, Sequence) and all(np.shape(token)[1:] == (2,) for token in tokens)
    expect(nested, "return a list of (start, end) pairs for each token, as in [[(0, 3)], [(4, 7)]]")
    spans = sorted(tuple(span) for token in tokens for span in token)
    expect(all(0 <= start < end <= len(text) for start, end in spans), "keep 0 <= start < end <= len(text)")
    expect(all(one[1] <= other[0] for one, other in pairwise(spans)), "return spans that do not overlap")


def _discretiser_inputs(component: Any, example: Any) -> Iterator[tuple[Any, ...]]:
    table = _table()
    labelled = capabilities_of("discretiser", component).learns_from in ("model", "neighbourhood")
    outputs = _predict(table.rows)[:, 1:] if labelled else None
    weights = np.ones(len(table.rows))
    for about, row in _rows(table):
        evidence = Evidence(
            table=table, instance=row, rows=table.rows, weights=weights, outputs=outputs, top=3
        )
        yield about, evidence, _rng()


def _verify_cells(cells: Any, evidence: Evidence, rng: object) -> None:
    expect(
        isinstance(cells, Sequence) and all(isinstance(cell, Cell) for cell in cells), "return a list of Cell"
    )
    for cell in cells:
        expect(
            cell.holds(evidence.instance[None])[0],
            f"return cells that contain the instance, so that it encodes as all ones. {cell} does not",
        )


def _reads_rows(modalities: tuple[str, ...]) -> bool:
    """A generic modality holds others, and gives its points in whichever form its components read."""
    return all(installed()[name].points == "rows" or installed()[name].generic for name in modalities)


def _sampler_inputs(component: Any, example: Any) -> Iterator[tuple[Any, ...]]:
    modalities = serves("sampler", capabilities_of("sampler", component))
    if "table" in modalities:
        table = _table()
        for about, row in _rows(table):
            yield about, Locality(row, table), Draws(count=128, room=255, budget=256)
    if not _reads_rows(modalities):
        for concepts in (1, 4, 40):
            around = Locality(np.ones(concepts, bool), geometry_of=partial(Geometry.in_a_row, concepts))
            yield f"{concepts} concept(s)", around, Draws(count=128, room=255, budget=256)


def _verify_sample(sample: Any, around: Locality, draws: Draws) -> None:
    expect(
        isinstance(sample, Sample) and isinstance(sample.points, np.ndarray), "return a Sample of an array"
    )
    points, width = sample.points, len(around.instance)
    expect(points.shape[1:] == (width,), f"return points of shape (n, {width}), not {points.shape}")
    expect(len(points) > 0, "return some points")
    expect(
        sample.exact or len(points) <= draws.room,
        "return at most draws.count points, or draws.room if adaptive",
    )
    if around.table is None:
        expect(points.dtype == bool, f"return boolean masks, not {points.dtype}")
    else:
        for column, values in zip(around.table.columns, points.T, strict=True):
            known = values[~np.isnan(values)]
            whole = column.kind == "number" or (known == known.round()).all()
            coded = column.ordered or ((known >= 0) & (known <= column.levels)).all()
            expect(whole and coded, f"give the {column.kind} column {column.name!r} only values it can hold")
    if sample.weights is not None:
        expect(np.shape(sample.weights) == (len(points),), "return one weight for each point")
        expect((np.isfinite(sample.weights) & (sample.weights >= 0)).all(), "return finite weights from 0 up")


def _surrogate_inputs(component: Any, example: Any) -> Iterator[tuple[Any, ...]]:
    parts = tuple(slice(32 * index, 32 * index + 32) for index in range(REPLICATES))
    modalities = serves("surrogate", capabilities_of("surrogate", component))
    if _reads_rows(modalities):
        for about, row in _rows(_table()):
            yield about, _mixed_design(row, parts), _rng()
        return
    drawn = _rng().random((32 * REPLICATES, 6)) < 0.5
    for about, concepts, replicates, strength in [
        ("a sample of 6 concepts, with top=3", drawn, parts, 1),
        ("an exact sample", np.array(list(product([True, False], repeat=3))), (), 1),
        ("a concept that is always present", drawn | (np.arange(6) == 5), parts, 1),
        ("a constant output", drawn, parts, 0),
    ]:
        design = Design(
            concepts=concepts,
            outputs=_from_masks(concepts, strength),
            column=1,
            probabilities=True,
            weights=np.ones(len(concepts)),
            replicates=replicates,
            top=3,
            around=Locality(
                np.ones(concepts.shape[1], bool), geometry_of=partial(Geometry.in_a_row, concepts.shape[1])
            ),
            points=concepts,
            prediction=0.3 + strength * 0.3,
            baseline=0.3,
            room=128,
        )
        yield about, design, _rng()


def _mixed_design(row: Floats, parts: tuple[slice, ...]) -> Design:
    """Complementary mixtures of a row with others, whose concepts are its values."""
    around, rng, table = Locality(row, _table()), _rng(), _table()
    sources = rng.integers(len(table.rows), size=parts[-1].stop // 2).repeat(2)
    kept = (rng.random((len(sources) // 2, len(row))) < 0.5).repeat(2, axis=0)
    kept[1::2] ^= True
    points = np.where(kept, row, table.rows[sources])
    return Design(
        concepts=~around.differs(points),
        outputs=_predict(points),
        column=1,
        probabilities=True,
        weights=np.ones(len(points)),
        replicates=parts,
        top=3,
        around=around,
        points=points,
        prediction=float(_predict(row[None])[0, 1]),
        baseline=float(_predict(table.rows)[:, 1].mean()),
        sources=sources,
        room=128,
    )


def _verify_fit(fit: Any, design: Design, rng: object) -> None:
    expect(isinstance(fit, Fit), "return a Fit")
    points, concepts = design.concepts.shape
    refits = len(fit.refits if fit.plausible else design.replicates)
    shapes = {"weights": (concepts,), "refits": (refits, concepts), "held_out": (points,)}
    for name, shape in shapes.items():
        found = np.shape(getattr(fit, name))
        expect(found == shape, f"return {name} of shape {shape}, not {found}")
    expect(np.isfinite([fit.intercept, *fit.weights]).all(), "return a finite intercept and weights")
    expect(set(fit.used) <= set(range(concepts)), "list the positions of concepts in `used`")
    expect(len(fit.used) <= design.top, f"use at most design.top concepts, not {len(fit.used)}")


_KINDS: dict[str, tuple[Callable[[Any, Any], Iterator[tuple[Any, ...]]], Callable[..., None]]] = {
    "segmenter": (_segmenter_inputs, _verify_labels),
    "occluder": (_occluder_inputs, _verify_fill),
    "tokeniser": (_tokeniser_inputs, _verify_tokens),
    "discretiser": (_discretiser_inputs, _verify_cells),
    "sampler": (_sampler_inputs, _verify_sample),
    "surrogate": (_surrogate_inputs, _verify_fit),
}

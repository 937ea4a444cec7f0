"""How much each occluder really hides (Sokol & Flach, Appendix A)."""

from collections.abc import Iterator
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from irframe.api.arrays import Array
from irframe.api.choice import Choice
from irframe.api.records import fingerprint
from irframe.audit._arguments import components, several, whole_number
from irframe.audit._intervals import differences, interval, summarise
from irframe.audit._probe import Probe, instances_of, seed_for
from irframe.audit._result import Audit, counted
from irframe.errors import InputError, SpecError, brief
from irframe.explainer import Explainer
from irframe.report.progress import progress_bar


def occlusion(
    model: Any,
    images: Any,
    *,
    occluders: Any = ("mean", "contrast", "blur", "random", "solid:colour=black"),
    segments: Any = (10, 40),
    hidden: Any = (0.2, 0.4, 0.6, 0.8, 1.0),
    masks: int = 4,
    target: Any = None,
    progress: bool | None = None,
    **settings: Any,
) -> Audit:
    """The mean squared change in the target's output as more of each image is hidden.

    occluders: the others are measured against the first, on the same masks.
    segments: counts for SLIC, or any segmenters.
    hidden: the shares of the segments to hide, or "all" for every number of them.
    masks: how many are drawn for each image and share.
    settings: keywords of `Explainer`.
    """
    explainer = Explainer(model, **settings)
    fills = components("occluder", several("occluders", occluders))
    cuts = [
        f"slic:segments={each}" if isinstance(each, Integral) else each
        for each in several("segments", segments)
    ]
    segmenters = components("segmenter", cuts)
    shares, masks = _shares(hidden), whole_number("masks", masks, 1)
    images = instances_of(explainer, images)
    if any(isinstance(image, str | dict) for image in images):
        raise InputError("The occlusion audit takes images, not text or the names of files.")

    rows: list[tuple[Any, ...]] = []
    with progress_bar("images", len(images), progress) as advance:
        for place, image in enumerate(images):
            seed = seed_for(explainer.spec.seed, place)
            rows += [
                (place, *row)
                for row in _errors(explainer, image, segmenters, fills, shares, masks, target, seed)
            ]
            advance(1)
    return _summary(
        pd.DataFrame(rows, columns=["image", "segmenter", "segments", "occluder", "hidden", "mse"])
    )


def _shares(hidden: Any) -> list[float] | None:
    if isinstance(hidden, str) and hidden == "all":
        return None
    shares = several("hidden", hidden)
    if not all(isinstance(share, Real) and 0 <= float(share) <= 1 for share in shares) or not any(shares):
        raise SpecError(
            f"hidden= takes shares from 0 to 1, one of them above 0, or 'all'; not {brief(hidden)}."
        )
    return sorted({0.0, *map(float, shares)})


def _errors(
    explainer: Explainer,
    image: Any,
    segmenters: dict[str, Choice],
    fills: dict[str, Choice],
    shares: list[float] | None,
    repeats: int,
    target: Any,
    seed: int,
) -> Iterator[tuple[str, int, str, float, float]]:
    rng = np.random.default_rng(seed)
    known: dict[str, float] = {}  # by pixels: one colour over everything is one image, however it was cut
    column = None
    for name, segmenter in segmenters.items():
        cut = Probe(explainer, image, segmenter=segmenter, seed=seed)
        whole = cut.space.locality.instance[None]
        if column is None:
            column = cut.column(target)
            known[_digests(cut, whole)[0]] = own = float(cut.own[column])
        count = whole.size
        steps = np.arange(count + 1) / count if shares is None else np.array(shares)
        numbers = np.maximum(np.floor(steps * count + 0.5), steps > 0)
        order = rng.permuted(np.tile(np.arange(count), (len(steps) * repeats, 1)), axis=1)
        masks = order >= np.repeat(numbers, repeats)[:, None]
        for label, fill in fills.items():
            probe = cut.refilled(fill)
            keys = _digests(probe, masks)
            if new := {key: place for place, key in enumerate(keys) if key not in known}:
                known.update(zip(new, probe.ask(masks[list(new.values())])[:, column].tolist(), strict=True))
            errors = np.square(np.array([known[key] for key in keys]) - own).reshape(len(steps), repeats)
            for share, error in zip(steps.tolist(), errors.mean(axis=1).tolist(), strict=True):
                yield name, count, label, share, error


def _digests(probe: Probe, masks: Array) -> list[str]:
    """A key for each masked image, which is the same whenever the pixels are."""
    return [fingerprint(np.asarray(probe.inputs(mask[None])[0])) for mask in masks]


def _summary(errors: pd.DataFrame) -> Audit:
    """The audit for the errors of each image, segmenter, occluder and share."""
    averaged = errors[errors["hidden"].between(0, 1, inclusive="neither")]
    if averaged["segmenter"].nunique() < errors["segmenter"].nunique():
        averaged = errors[errors["hidden"] > 0]
    means = averaged.groupby(["segmenter", "occluder", "image"], sort=False)["mse"].mean().reset_index()
    first = means["occluder"].iloc[0]
    means["gap"] = differences(means, "mse", "occluder", first, ["segmenter", "image"])
    table = summarise(means, ["segmenter", "occluder"], ["mse", "gap"])
    lowest = table.loc[table.groupby("segmenter", sort=False)["mse"].idxmin()]
    least = dict(zip(lowest["segmenter"], lowest["occluder"], strict=True))

    notes = [
        "mse: the squared change in the target's output when part of an image is hidden. Higher hides more.",
        f"gap: how much more than {first} an occluder hides, on the same masks. Intervals are 95%, over images.",
        f"{lowest['occluder'].iloc[0]} hides least with every segmenter."
        if len(set(least.values())) == 1
        else f"Hides least: {'; '.join(f'{fill} with {cut}' for cut, fill in least.items())}.",
    ]
    values: dict[str, Any] = {"least": least}
    sizes = errors.groupby("segmenter", sort=False)["segments"].mean()
    if means["gap"].notna().any() and sizes.min() < sizes.max():
        gaps = means.groupby(["image", "segmenter"])["gap"].mean().unstack()
        values["growth"] = list(interval(gaps[sizes.idxmax()] - gaps[sizes.idxmin()]))
        notes.append(f"From {sizes.min():.0f} to {sizes.max():.0f} segments, {_trend(*values['growth'])}.")
    return Audit(
        kind="occlusion",
        title=f"What each occluder hides, on {counted(errors['image'].nunique(), 'image')}",
        tables={"summary": table},
        details={"curves": summarise(errors, ["segmenter", "occluder", "hidden"], ["mse"]), "images": errors},
        values=values,
        notes=notes,
    )


def _trend(growth: float, low: float, high: float) -> str:
    change = f"the mean gap changes by {growth:+.3g}" + f" ({low:.3g} to {high:.3g})" * bool(np.isfinite(low))
    if low > 0 or high < 0:
        return f"{change}: it {'grows' if low > 0 else 'shrinks'}"
    return f"{change}: these images do not settle whether it grows"

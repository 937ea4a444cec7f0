"""Each library's attribution for a photo or a text, as an array over its pixels or characters."""

import numpy as np

import irframe
from tests.benchmarks import networks


def ours(predict, instance, queries, **settings):
    return irframe.explain(predict, instance, samples=queries, **settings).heatmap()


def least_squares(predict, instance, queries):
    """The default of irframe 0.2.0."""
    return ours(predict, instance, queries, surrogate="ols")


def partition(predict, instance, queries, fill="blur(128,128)"):
    """shap's Partition explainer, with the maskers of its own examples unless a level of grey is given."""
    import shap

    target = predict([instance]).argmax()
    if isinstance(instance, str):
        tokeniser = networks.tokeniser()
        explainer = shap.Explainer(lambda texts: predict(texts)[:, target], shap.maskers.Text(tokeniser))
        (values,) = explainer([instance], max_evals=queries, silent=True).values
        return _over_spans(
            instance, tokeniser(instance, return_offsets_mapping=True)["offset_mapping"], values
        )
    masker = shap.maskers.Image(
        fill if isinstance(fill, str) else np.full_like(instance, fill), instance.shape
    )
    explainer = shap.Explainer(lambda batch: predict(batch.astype(np.uint8))[:, [target]], masker)
    return explainer(instance[None], max_evals=queries, batch_size=16, silent=True).values[0].sum(axis=(2, 3))


def kernel_shap(predict, instance, queries):
    """captum's KernelShap, on the words of a text or on 50 segments of a photo, which are hidden with grey."""
    import torch
    from captum.attr import KernelShap

    if isinstance(instance, str):
        spans = networks.words(instance)
        count, inputs = len(spans), lambda masks: networks.spelt(instance, masks, "")
    else:
        labels = networks.segments(instance, count := 50)

        def inputs(masks):
            return np.where(masks[:, labels, None], instance, np.uint8(128))

    torch.manual_seed(0)
    explainer = KernelShap(lambda masks: torch.as_tensor(predict(inputs(masks.numpy() > 0))))
    target = int(predict([instance]).argmax())
    (values,) = explainer.attribute(
        torch.ones(1, count), target=target, n_samples=queries, perturbations_per_eval=50
    ).numpy()
    if isinstance(instance, str):
        return _over_spans(instance, spans, values)
    return (values / np.bincount(labels.ravel()))[labels]


def _over_spans(text, spans, values):
    heat = np.zeros(len(text))
    for (start, end), value in zip(spans, values, strict=True):
        heat[start:end] = value / max(end - start, 1)
    return heat

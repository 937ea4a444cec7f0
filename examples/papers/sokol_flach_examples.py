"""Sokol & Flach, Figures 1 to 4: a sentence, a photo and a row, each explained by its concepts."""

import numpy as np
import pandas as pd
from _common import Script, inception
from matplotlib.figure import Figure
from scipy.special import expit
from skimage import data, transform

import irframe

script = Script(__doc__)


def sentiment(texts):
    return expit([3.0 * ("positive" in text) - 1.2 * ("maybe" in text) - 1 for text in texts])


def grey(rows):
    return expit((75 - rows["x1"]) / 4 + (rows["x2"] - 60) / 40)


sentence = "This sentence has a positive sentiment, maybe."
script.figure("figure-1", irframe.explain(sentiment, sentence).plot())
print(irframe.audit.robustness(sentiment, sentence), "\n")

rows = pd.DataFrame(np.random.default_rng(0).uniform(0, 120, (2000, 2)).round(), columns=["x1", "x2"])
row, bins = {"x1": 95, "x2": 60}, {"discretiser": "given:edges={x1=[75],x2=[40,80]}", "sampler": "marginal"}
script.figure("figure-4", irframe.explain(grey, row, rows, **bins).plot())
print(irframe.audit.coefficients(grey, row, rows, **bins), "\n")

if network := inception():
    import torch

    def predict(photos):
        config = network.pretrained_cfg
        batch = torch.tensor((np.asarray(photos) - config["mean"]) / config["std"], dtype=torch.float32)
        with torch.inference_mode():
            return network(batch.permute(0, 3, 1, 2)).softmax(1).numpy()

    photo = transform.resize(data.chelsea()[:, 75:375], (256, 256))
    segmenter = script.pick(quick="slic:segments=4", docs="slic:segments=12", full="slic:segments=12")
    explanation = irframe.explain(network, photo, segmenter=segmenter, occluder="solid:colour=black")
    script.figure("figure-2", explanation.plot())

    # Figure 3 hides every segment but the leading one.
    views = {"whole": photo, "mean colour": photo.copy(), "black": photo.copy()}
    for mask in (effect.concept.mask for effect in explanation.effects[1:]):
        views["mean colour"][mask], views["black"][mask] = photo[mask].mean(axis=0), 0
    outputs = predict(list(views.values()))
    figure = Figure((7, 2.6), layout="constrained")
    for ax, name, output in zip(figure.subplots(1, 3), views, outputs[:, outputs[0].argmax()], strict=True):
        ax.imshow(views[name])
        ax.set_axis_off()
        ax.set_title(f"{name}: {output:.0%}", fontsize=10)
        print(f"{explanation.target}, {name}: {output:.3f}")
    script.figure("figure-3", figure)

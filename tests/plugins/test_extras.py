import json
from pathlib import Path

EXTRAS = Path(__file__).parents[2] / "examples" / "irframe-extras"
EXPLAIN = """
import numpy as np, irframe

image = np.full((48, 48, 3), 0.2)
image[8:24, 24:40, 0] = 0.9
irframe.testing.check("segmenter", "felzenszwalb")
irframe.testing.check("occluder", "inpaint")
irframe.testing.check("sampler", "refine")
effect = irframe.explain(
    lambda images: images[:, 10:22, 26:38, 0].mean(axis=(1, 2)),
    image,
    segmenter="felzenszwalb:sigma=0",
    occluder="inpaint",
    sampler="masks:keep=0.99",
).effects[0]
print(effect.weight, np.mean(effect.concept.mask == (image[..., 0] > 0.5)))
"""


def test_the_example_plugin_installs_is_listed_and_explains(site):
    site.install(EXTRAS)
    listed = json.loads(site.python("-m", "irframe", "list", "--json"))
    offered = {(entry["kind"], entry["name"]) for entry in listed if entry["provider"] == "irframe-extras"}
    assert offered == {("segmenter", "felzenszwalb"), ("occluder", "inpaint"), ("sampler", "refine")}
    weight, agreement = map(float, site.python("-c", EXPLAIN).split())
    assert abs(weight - 0.7) < 0.02  # inpainting turns the square into its background
    assert agreement > 0.99

"""Sokol & Flach, Figure 7: how much eight colourings hide from timm's Inception v3, at six granularities."""

from _common import Script, inception
from PIL import Image
from skimage import data

import irframe

COLOURS = ["black", "white", "red", "green", "blue", "pink"]
OCCLUDERS = ["mean", "random", *(f"solid:colour={colour}" for colour in COLOURS)]
SEGMENTS = [5, 10, 15, 20, 30, 40]

script = Script(__doc__)
size = script.pick(
    quick={"segments": [5, 40], "hidden": [0.6], "masks": 1},
    docs={"segments": SEGMENTS, "hidden": [0.2, 0.4, 0.6, 0.8, 1], "masks": 2},
    full={"segments": SEGMENTS, "hidden": "all", "masks": 20},
)
if script.size == "quick":
    photos = [Image.fromarray(data.chelsea()), Image.fromarray(data.coffee())]
else:
    files = sorted(path for path in script.data("images").iterdir() if path.suffix != ".csv")
    photos = [Image.open(path) for path in files[:100]]
photos = [photo.convert("RGB").resize((256, 256)) for photo in photos]

if model := inception(gpu=script.size == "full"):
    if script.size == "docs":
        model = irframe.bfloat16(model)
    print(script.audit("occlusion", irframe.audit.occlusion, model, photos, occluders=OCCLUDERS, **size))

"""What this plugin offers. The classes are named as strings, and imported only when they are used."""

import irframe


@irframe.hookimpl
def irframe_segmenters() -> list[irframe.Offer]:
    target = "irframe_extras.felzenszwalb:Felzenszwalb"
    return [irframe.Offer("felzenszwalb", target, summary="Regions that follow edges, of any shape.")]


@irframe.hookimpl
def irframe_occluders() -> list[irframe.Offer]:
    target = "irframe_extras.inpaint:Inpaint"
    return [irframe.Offer("inpaint", target, summary="What is hidden, filled in from what is shown.")]


@irframe.hookimpl
def irframe_samplers() -> list[irframe.Offer]:
    target = "irframe_extras.refine:Refine"
    return [
        irframe.Offer("refine", target, summary="Later rounds vary what leads so far, and its neighbours.")
    ]

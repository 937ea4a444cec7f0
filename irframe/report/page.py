"""An explanation as HTML: a page that stands alone, or a fragment for a notebook."""

import base64
import io
from functools import cache
from importlib.resources import files
from typing import Any

import jinja2
import tomli_w
from markupsafe import Markup, escape

from irframe.api.arrays import Array
from irframe.api.packing import PREFIX
from irframe.composition.spec import Spec
from irframe.report import headline, style, trees, waterfall, wording
from irframe.report.safety import CLOSE, OPEN, name, printable
from irframe.report.view import view_of
from irframe.results.explanation import Explanation

_MOST_BYTES = 98_000


def page(explanation: Explanation) -> str:
    """A whole page, with no script and nothing to fetch."""
    return _fitted(explanation, whole=True)


def inline(explanation: Explanation) -> str:
    """A shorter view whose styles touch nothing around it, and which takes its text colour from its host."""
    return _fitted(explanation, whole=False)


def render(template: str, **context: Any) -> str:
    """Fill in a Jinja template, which escapes what it is given: one of the core's, or a plugin's "package:file"."""
    return _environment().get_template(template).render(context)


def _fitted(explanation: Explanation, whole: bool) -> str:
    """Show less of a long text, and list fewer effects, until the page is small."""
    view = view_of(explanation)
    explanation = view.told
    context = {
        "e": explanation,
        "view": view,
        "whole": whole,
        "rows": waterfall.steps(explanation),
        "write": wording.numerals_for(explanation),
    }
    for room in (200, 100, 50, 20, 5):
        text = render(
            "explanation.html.j2", **context, room=room, spec=spec_text(explanation.spec, 50 * room)
        )
        if not view.small or len(text.encode()) <= _MOST_BYTES:
            break
    return text


def spec_text(spec: Spec, most: int = 10_000) -> str:
    """The spec as TOML for reading, even if it holds Python objects or arrays."""
    text = tomli_w.dumps(_shortened(spec.to_mapping()))
    return printable(text if len(text) <= most else f"{text[:most]}\n# ... the JSON has the rest", keep="\n")


def _shortened(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _shortened(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_shortened(item) for item in value]
    if isinstance(value, str) and value.startswith(PREFIX) and len(value) > 200:
        return f"{value.rpartition(':')[0]}:..."
    return "None" if value is None else value


def _prose(sentence: str) -> Markup:
    """Each name is set apart, so that right-to-left text in it cannot reorder the sentence."""
    return escape(sentence).replace(OPEN, Markup("“<bdi>")).replace(CLOSE, Markup("</bdi>”"))


def _data_uri(pixels: Array, side: int = 512) -> str:
    from PIL import Image

    image, file = Image.fromarray(pixels), io.BytesIO()
    image.thumbnail((side, side))
    # A browser would blur a small image, such as a digit, as it stretched it.
    if (zoom := side // max(image.size)) >= 4:
        image = image.resize((image.width * zoom, image.height * zoom), Image.Resampling.NEAREST)
    kind = "png" if zoom >= 4 else "jpeg"
    image.save(file, kind, quality=88)
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"


def _source(template: str) -> str:
    package, _, file = template.rpartition(":")
    folder = files(package) if package else files("irframe.report") / "templates"
    return (folder / file).read_text(encoding="utf-8")


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_source),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "prose": _prose,
        "name": name,
        "zip": zip,
        "data_uri": _data_uri,
        "minus": style.minus,
        "bare": lambda sentence: sentence.replace(OPEN, "“").replace(CLOSE, "”"),
    }
    environment.globals |= {
        "style": style,
        "trees": trees,
        "waterfall": waterfall,
        "wording": wording,
        "headline": headline.headline,
    }
    return environment

"""Writing a new plugin: an installable distribution with one working component and its tests."""

import os
import re
from importlib.resources import files
from pathlib import Path
from string import Template
from tempfile import TemporaryDirectory

from irframe.api.hooks import plural
from irframe.composition.discovery import BUILT_IN, registry
from irframe.errors import InputError, brief

_SUMMARIES = {
    "modality": "A set of items, such as a shopping basket.",
    "segmenter": "Horizontal bands.",
    "occluder": "A black and white chequerboard.",
    "tokeniser": "Clauses: the text between punctuation marks.",
    "discretiser": "Each column, cut at one quantile.",
    "sampler": "Keeps each concept with a fixed chance.",
    "surrogate": "Ridge regression on the strongest concepts.",
    "adapter": "A scorecard, with its own cut-off.",
}
_USES = {
    "modality": "Pass one of its instances to `irframe.explain`.",
    "adapter": "Pass one of its models to `irframe.explain`, or to `irframe explain --model`.",
}


def write_plugin(name: str, kind: str, folder: str | os.PathLike[str]) -> Path:
    """Write the distribution irframe-NAME inside `folder`, whole or not at all, and return its path."""
    built_in = [entry.name for entry in registry().of_kind(kind) if entry.provider == BUILT_IN]
    name = re.sub(r"^irframe[-_]", "", name)
    if not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name):
        raise InputError(
            f"A plugin cannot be called {brief(name)}. Use lower-case letters, digits and '-', as in my-idea."
        )
    if name in (*built_in, "builtins"):
        raise InputError(f"The name {name!r} is taken by irframe's built-ins. Choose another.")
    words = re.split("[-_]", name)
    package, distribution = "_".join(["irframe", *words]), "-".join(["irframe", *words])
    values = {
        "name": name,
        "kind": kind,
        "package": package,
        "distribution": distribution,
        "cls": "".join(word.capitalize() for word in (*words, kind)),
        "summary": _SUMMARIES[kind],
        "plural": plural(kind),
        "use": _USES.get(kind)
        or f'Use it with `irframe.explain(..., {kind}="{name}")` or `irframe explain ... --{kind} {name}`.',
    }
    layout = {
        "pyproject.toml": ["pyproject"],
        "README.md": ["readme"],
        f"{package}/__init__.py": ["hooks"],
        f"{package}/{kind}.py": [kind],
        f"tests/test_{'_'.join(words)}.py": ["tests", f"{kind}_test"],
    }
    target = Path(folder) / distribution
    try:
        if target.exists():
            raise InputError(f"{target} already exists. Choose another name or folder.")
        target.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder) as scratch:
            for relative, templates in layout.items():
                path = Path(scratch, distribution, relative)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text("\n\n".join(_render(each, values) for each in templates), encoding="utf-8")
            Path(scratch, distribution).rename(target)
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror}.") from error
    return target


def _render(template: str, values: dict[str, str]) -> str:
    text = (files("irframe.cli") / "templates" / f"{template}.tmpl").read_text(encoding="utf-8")
    return Template(text).substitute(values)

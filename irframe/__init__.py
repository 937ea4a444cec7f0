"""Explain one prediction of any model with a small local surrogate.

Public names load on first use, so that listing components does not import NumPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from irframe.composition.spec import Spec as Spec
    from irframe.errors import InputError as InputError
    from irframe.errors import IrframeError as IrframeError
    from irframe.errors import ModelError as ModelError
    from irframe.errors import brief as brief
    from irframe.errors import listed as listed
    from irframe.errors import require as require
    from irframe.errors import unknown as unknown
    from irframe.explainer import Explainer as Explainer
    from irframe.explainer import explain as explain
    from irframe.hookspecs import Offer as Offer
    from irframe.hookspecs import hookimpl as hookimpl
    from irframe.models.adapter import Adapter as Adapter
    from irframe.models.adapter import OutputKind as OutputKind
    from irframe.models.recognition import adapt as adapt
    from irframe.protocols import Discretiser as Discretiser
    from irframe.protocols import Occluder as Occluder
    from irframe.protocols import Sampler as Sampler
    from irframe.protocols import Segmenter as Segmenter
    from irframe.protocols import Surrogate as Surrogate
    from irframe.protocols import Tokeniser as Tokeniser
    from irframe.report.summary import summarise as summarise
    from irframe.results.explanation import Explanation as Explanation
    from irframe.results.failure import Failure as Failure
    from irframe.values.arrays import Array as Array
    from irframe.values.arrays import Bools as Bools
    from irframe.values.arrays import Floats as Floats
    from irframe.values.arrays import Ints as Ints
    from irframe.values.cells import Cell as Cell
    from irframe.values.cells import Condition as Condition
    from irframe.values.cells import Evidence as Evidence
    from irframe.values.fitting import Design as Design
    from irframe.values.fitting import Fit as Fit
    from irframe.values.fitting import Node as Node
    from irframe.values.fitting import Pair as Pair
    from irframe.values.images import ImageForm as ImageForm
    from irframe.values.libraries import is_a as is_a
    from irframe.values.sampling import Draws as Draws
    from irframe.values.sampling import Locality as Locality
    from irframe.values.sampling import Sample as Sample
    from irframe.values.table import Column as Column
    from irframe.values.table import Table as Table
    from irframe.verification import verify as verify
    from irframe_builtins.adapters.wrappers import bfloat16 as bfloat16
    from irframe_builtins.adapters.wrappers import with_transform as with_transform

_HOMES = {
    "composition.spec": ["Spec"],
    "explainer": ["Explainer", "explain"],
    "verification": ["verify"],
    "errors": ["InputError", "IrframeError", "ModelError", "brief", "listed", "require", "unknown"],
    "hookspecs": ["Offer", "hookimpl"],
    "models.adapter": ["Adapter", "OutputKind"],
    "models.recognition": ["adapt"],
    "protocols": ["Discretiser", "Occluder", "Sampler", "Segmenter", "Surrogate", "Tokeniser"],
    "report.summary": ["summarise"],
    "results.explanation": ["Explanation"],
    "results.failure": ["Failure"],
    "values.arrays": ["Array", "Bools", "Floats", "Ints"],
    "values.cells": ["Cell", "Condition", "Evidence"],
    "values.fitting": ["Design", "Fit", "Node", "Pair"],
    "values.images": ["ImageForm"],
    "values.libraries": ["is_a"],
    "values.sampling": ["Draws", "Locality", "Sample"],
    "values.table": ["Column", "Table"],
}
_HOME_OF = {name: f"irframe.{module}" for module, names in _HOMES.items() for name in names}
_HOME_OF |= dict.fromkeys(["bfloat16", "with_transform"], "irframe_builtins.adapters.wrappers")
_SUBMODULES = ("audit", "report", "testing")

if not TYPE_CHECKING:
    __all__ = sorted(_HOME_OF)

    def __getattr__(name: str) -> Any:
        if name in _SUBMODULES:
            return import_module(f"irframe.{name}")
        if name == "__version__":
            return import_module("importlib.metadata").version("irframe")
        if name not in _HOME_OF:
            raise AttributeError(f"module 'irframe' has no attribute {name!r}")
        globals()[name] = getattr(import_module(_HOME_OF[name]), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return [*__all__, *_SUBMODULES]

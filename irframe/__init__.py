"""Explain one prediction of any model with a small local surrogate.

The public names are listed in `__init__.pyi`. They load on first use, so that listing components does not import NumPy.
"""

from importlib import import_module

import lazy_loader

_from_stub, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)


def __getattr__(name: str) -> object:
    if name == "__version__":
        return import_module("importlib.metadata").version("irframe")
    if name in ("bfloat16", "with_transform"):
        return getattr(import_module("irframe_builtins.adapters.wrappers"), name)
    if name == "with_likeness":
        return import_module("irframe_builtins.adapters.likeness").with_likeness
    return _from_stub(name)

"""Loading what `--model` names. This is the only argument that runs the user's code."""

import inspect
import sys
from functools import reduce
from importlib import import_module, util
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from irframe.api.adapter import Adapter
from irframe.cli.streams import aside
from irframe.composition.discovery import registry
from irframe.errors import ModelError, blame, unknown

_FORMS = (
    "Give a model's file, package.module:name, file.py:name, or ADAPTER:NAME (see `irframe list adapter`)."
)


def load_model(source: str) -> Any:
    """The model in a file, in a module, or from an adapter that loads it."""
    is_file = Path(source).is_file()
    adapter, name = (Path(source).suffix[1:].lower(), source) if is_file else source.partition(":")[::2]
    if "" not in sys.path:  # as for `python -m`, but last, so that no file here hides an installed package
        sys.path.append("")
    with aside():
        if name and (loader := _loader(adapter)):
            with blame(f"Loading {source}", ModelError):
                return loader.load(name)
        if is_file:
            return _unpickled(Path(source))
        home, _, name = source.rpartition(":")
        if not home or not name:
            raise ModelError(f"There is no model file {source}. {_FORMS}")
        return _attribute(_module(home), name, home)


def model_file(source: str) -> Path | None:
    """The file that `source` is read from, if it is the user's own."""
    home = source.rpartition(":")[0]
    candidates = [
        source,
        home,
        source.partition(":")[2],
        getattr(sys.modules.get(home), "__file__", None) or "",
    ]
    return next((Path(each) for each in candidates if Path(each).is_file()), None)


def _loader(name: str) -> Any:
    """The adapter of this name, if it loads models."""
    if not any(name in (entry.name, entry.qualified) for entry in registry().of_kind("adapter")):
        return None
    cls = registry().find("adapter", name).load()
    return None if inspect.getattr_static(cls, "load") is vars(Adapter)["load"] else cls


def _unpickled(path: Path) -> Any:
    if path.suffix.lower() == ".py":
        raise ModelError(f"Say which object in {path} is the model, as in --model {path}:predict.")
    import joblib

    try:
        with blame(f"Loading {path} with joblib", ModelError):
            return joblib.load(path)
    except ModelError as error:
        advice = "If it is not a joblib or pickle file, or needs your own code, load it in a file.py:name."
        raise ModelError(f"{str(error).rstrip('.')}. {advice}") from error.__cause__


def _module(home: str) -> ModuleType:
    if not home.endswith(".py"):
        with blame(f"Importing {home}", ModelError):
            return import_module(home)
    path = Path(home).resolve()
    if not path.is_file():
        raise ModelError(f"There is no file {home}. {_FORMS}")
    found = util.spec_from_file_location(f"_irframe_model_{path.stem.replace('.', '_')}", path)
    assert found and found.loader
    module = sys.modules[found.name] = util.module_from_spec(found)
    sys.path.append(str(path.parent))
    with blame(f"Running {home}", ModelError):
        found.loader.exec_module(module)
    cloudpickle.register_pickle_by_value(module)  # workers cannot import it
    return module


def _attribute(module: ModuleType, name: str, home: str) -> Any:
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        public = [
            each
            for each, value in vars(module).items()
            if each[0] != "_" and not isinstance(value, ModuleType)
        ]
        raise ModelError(f"In {home}: {unknown('name', name, public)}") from None

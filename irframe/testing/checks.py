"""The checks that every component must pass, whatever its kind."""

import copy
import pickle
from collections.abc import Callable, Sequence
from pkgutil import resolve_name
from typing import Any, NamedTuple

import attrs
import numpy as np

from irframe.api.choice import Choice
from irframe.api.hooks import ALL_KINDS, BASES
from irframe.composition.choice import choose
from irframe.composition.discovery import registry
from irframe.composition.options import written
from irframe.composition.spec import Spec
from irframe.errors import IrframeError, PluginError, SpecError, blame, unknown
from irframe.testing.adapters import adapter_checks
from irframe.testing.cases import Case, cases_for, expect, explain_with
from irframe.testing.modalities import modality_checks

_CHECKS: dict[str, Callable[..., dict[str, Callable[[], None]]]] = {
    "adapter": adapter_checks,
    "modality": modality_checks,
}
"""For each kind that fills no slot: its checks by name, from its class, whether that is offered, and an example."""


class Result(NamedTuple):
    """The outcome of one check."""

    name: str
    error: Exception | None = None
    message: str = ""

    @property
    def passed(self) -> bool:
        return self.error is None


def check(kind: str, component: object, *, example: Any = None) -> None:
    """Raise AssertionError unless the component passes every check. The arguments are those of `results`."""
    __tracebackhide__ = True
    if failed := [result for result in results(kind, component, example=example) if not result.passed]:
        lines = "".join(f"\n  {result.name}: {result.message}" for result in failed)
        name = getattr(component, "__name__", component)
        title = f"The {kind} {name!r}" if kind in BASES else choose(kind, component).title
        raise AssertionError(f"{title} does not conform.{lines}") from failed[0].error


def results(kind: str, component: object, *, example: Any = None) -> list[Result]:
    """Run the checks on a component, given as to a spec: an object, a name, shorthand or a mapping.

    For one whose options fit only one input, `example` is an (H, W, C) image in 0..1, or a text, to use in
    place of the usual ones. Tables have the columns age, income, job and constant. If the component
    breaks its protocol, the other checks are not run.

    An adapter or a modality is given as its class or its name, and `example` stands in for its `example()`.
    """
    if kind not in ALL_KINDS:
        raise SpecError(unknown("kind", kind, ALL_KINDS))
    if kind in BASES:
        return _class_results(kind, component, example)
    choice = choose(kind, component)
    cases = cases_for(kind, choice.component, example)

    def on_each_case(name: str, test: Callable[[Any, Case], None]) -> Result:
        for case in cases:
            if not (result := _attempt(name, test, choice.component, case)).passed:
                return result._replace(message=f"On {case.about}, {result.message}")
        return Result(name)

    protocol = on_each_case("protocol", _follows_protocol)
    if not protocol.passed:
        return [protocol]
    return [
        protocol,
        on_each_case("determinism", _repeats_itself),
        on_each_case("inputs unchanged", _leaves_inputs),
        on_each_case("pickling", _pickles),
        _attempt("options", _options_read_back, choice),
        _attempt("explaining", explain_with, choice, example),
    ]


def _class_results(kind: str, given: object, example: Any) -> list[Result]:
    cls = registry().find(kind, given).load() if isinstance(given, str) else given
    if not isinstance(cls, type) or not issubclass(cls, resolve_name(BASES[kind])):
        raise SpecError(
            f"The {kind} to check must be a name or a subclass of {BASES[kind].replace(':', '.')}."
        )
    with blame(f"Making the example of the {kind} {cls.__name__}", PluginError):
        checks = _CHECKS[kind](cls, isinstance(given, str), example)
    protocol = _attempt("protocol", checks.pop("protocol"))
    return [protocol, *(_attempt(*check) for check in checks.items() if protocol.passed)]


def _attempt(name: str, test: Callable[..., None], *arguments: Any) -> Result:
    try:
        test(*arguments)
    except (Exception, SystemExit) as error:
        plain = isinstance(error, AssertionError) and str(error)
        message = plain or f"it raised {type(error).__name__}: {error}"
        return Result(name, error if isinstance(error, Exception) else IrframeError(message), message)
    return Result(name)


def _run(component: Any, case: Case) -> Any:
    return case.call(component, *copy.deepcopy(case.arguments))


def _follows_protocol(component: Any, case: Case) -> None:
    case.verify(_run(component, case), *case.arguments)


def _repeats_itself(component: Any, case: Case) -> None:
    expect(
        _contents(_run(component, case)) == _contents(_run(component, case)),
        "give the same result twice. Keep no state, and use no randomness but what it is handed",
    )


def _leaves_inputs(component: Any, case: Case) -> None:
    arguments = copy.deepcopy(case.arguments)
    case.call(component, *arguments)
    expect(_contents(arguments) == _contents(case.arguments), "leave its arguments unchanged. Work on a copy")


def _pickles(component: Any, case: Case) -> None:
    twin = pickle.loads(pickle.dumps(component))
    expect(_contents(_run(twin, case)) == _contents(_run(component, case)), "work the same once pickled")


def _options_read_back(choice: Choice) -> None:
    expect(attrs.has(type(choice.component)), "be an attrs class whose fields are its options")
    if choice.provider:  # only a component that a plugin offers can be named in a file
        again = getattr(Spec.from_toml(Spec(**{choice.kind: choice}).to_toml()), choice.kind)
        expect(
            written(again.component) == choice.options, "have options that read back from TOML as they were"
        )


def _contents(value: Any) -> Any:
    """What a value holds, in a form that == compares. Generators and functions count as equal."""
    if isinstance(value, np.ndarray | float):
        return np.shape(value), np.asarray(value).tobytes()
    if attrs.has(type(value)):
        return [_contents(getattr(value, field.name)) for field in attrs.fields(type(value)) if field.init]
    if isinstance(value, Sequence) and not isinstance(value, str):
        return [_contents(item) for item in value]
    return None if callable(value) or isinstance(value, np.random.Generator) else value

"""The checks of a modality, on its own example."""

import copy
import io
import pickle
from collections.abc import Callable
from functools import cache
from typing import Any

import attrs
import cloudpickle

from irframe.api.modality import Modality
from irframe.composition.modalities import installed
from irframe.errors import NoExampleError, SpecError
from irframe.explainer import Explainer
from irframe.results.explanation import Explanation
from irframe.testing.cases import expect
from irframe.verification import verify


def modality_checks(cls: type[Modality], offered: bool, example: Any) -> dict[str, Callable[[], None]]:
    """Each check by its name. `example` stands in for the class's own."""
    name = next((name for name, each in installed().items() if each is cls), None)
    if name is None:
        raise SpecError("A modality must be installed to be checked, since specs and saved files name it.")
    if (example := example or cls.example()) is None:
        raise NoExampleError("It has no example(). See irframe.testing.check, which takes one.")
    model, instance, data = example
    explainer = cache(lambda: Explainer(model, data, modality=name))
    explained = cache(lambda: explainer().explain(copy.deepcopy(instance)))

    def protocol() -> None:
        expect(attrs.has(cls), "be an attrs class whose fields are its settings")
        e = explained()
        expect(e.effects, "give its example some concepts")
        expect(
            all(each.concept.extent(e.subject).shape == (e.subject.size,) for each in e.effects),
            "give each concept an extent over the subject's elements",
        )

    def recognition() -> None:
        expect(not any(map(cls.recognises, (None, object()))), "recognise only its own inputs")
        if cls.recognises(instance if data is None else data):
            found = Explainer(model, data).explain(copy.deepcopy(instance)).modality
            expect(found == name, f"leave alone what {found!r} explains. Its users can pass modality=")

    def determinism() -> None:
        together = explainer().explain_many([copy.deepcopy(instance), copy.deepcopy(instance)])
        expect(
            all(each.effects == explained().effects for each in together), "give the same result each time"
        )

    def inputs_unchanged() -> None:
        given = copy.deepcopy(instance)
        before = pickle.dumps(copy.deepcopy(given))
        explainer().explain(given)
        expect(pickle.dumps(copy.deepcopy(given)) == before, "leave the instance unchanged. Work on a copy")

    def pickling() -> None:
        twin = pickle.loads(cloudpickle.dumps(explainer()))
        expect(twin.explain(copy.deepcopy(instance)) == explained(), "work the same once pickled")

    def saving() -> None:
        read = Explanation.from_json(explained().to_json())
        expect(read == explained(), "have records that read back as they were. List them all in `records`")
        expect(verify(read, model, copy.deepcopy(instance), data=data), "give explanations that verify")

    def views() -> None:
        explained().plot().savefig(io.BytesIO())
        expect(str(explained()) and "<script" not in explained().to_html(), "have a page without scripts")

    tests = (protocol, recognition, determinism, inputs_unchanged, pickling, saving, views)
    return {test.__name__.replace("_", " "): test for test in tests}

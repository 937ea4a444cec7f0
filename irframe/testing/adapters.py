"""The checks of a model adapter, on an example from its library."""

import copy
import pickle
from collections.abc import Callable
from typing import Any

import cloudpickle
import numpy as np

from irframe.api.adapter import Adapter, built
from irframe.errors import NoExampleError
from irframe.explainer import Explainer
from irframe.models.model import Model
from irframe.models.outputs import named_columns
from irframe.models.recognition import adapt
from irframe.testing.cases import expect


def adapter_checks(cls: type[Adapter], offered: bool, example: Any) -> dict[str, Callable[[], None]]:
    """Each check by its name. `example` stands in for the class's own."""
    example = example or cls.example()
    if example is None:
        raise NoExampleError("It has no example(). See irframe.testing.check, which takes one.")
    model, batch, own = example
    is_table = len(getattr(batch, "shape", ())) == 2
    count = np.shape(batch)[0]

    def as_given(inputs: Any) -> Any:
        """Images come to an adapter as their modality's batch."""
        if is_table or isinstance(inputs[0], str):
            return inputs
        spaces = [Explainer(cls(model), modality="image").engine.open(each).space for each in inputs]
        return spaces[0].decode([(space, space.locality.instance[None]) for space in spaces])

    def answers(adapter: Adapter, inputs: Any) -> Any:
        return np.asarray(named_columns(adapter(built(as_given(inputs), adapter.builds)))[0])

    def like_own(found: Any) -> bool:
        wanted = np.asarray(own)
        if found.shape != wanted.shape or wanted.dtype.kind != "f":
            return np.array_equal(found, wanted)
        return np.allclose(found, wanted, rtol=1e-4, atol=1e-6)

    def protocol() -> None:
        expect(
            like_own(answers(cls(model), copy.deepcopy(batch))), "return the outputs that its example states"
        )
        asked = Model(cls(model))
        ask = asked.respond if asked.responder is asked.adapter else asked.predict
        ask(as_given(copy.deepcopy(batch)), count, "input {}".format)
        if asked.adapter.decides:
            asked.verdicts(as_given(copy.deepcopy(batch)), count, "input {}".format)

    def claims() -> None:
        expect(cls.claims(model), "claim its example's model")
        strangers = (None, object(), object, lambda inputs: inputs)
        expect(not any(map(cls.claims, strangers)), "claim only its own library's models")
        expect(
            not offered or type(adapt(model)) is cls,
            "be chosen for its example's model. See its offer's library",
        )

    def batching() -> None:
        adapter = cls(model)
        apart = [answers(adapter, copy.deepcopy(batch[place : place + 1])) for place in range(count)]
        expect(
            like_own(np.concatenate(apart)), "give an input the same outputs whatever else is in its batch"
        )

    def inputs_unchanged() -> None:
        given = copy.deepcopy(batch)
        before = pickle.dumps(copy.deepcopy(given))
        answers(cls(model), given)
        expect(pickle.dumps(copy.deepcopy(given)) == before, "leave its batch unchanged. Work on a copy")

    def pickling() -> None:
        twin = pickle.loads(cloudpickle.dumps(cls(model)))
        expect(like_own(answers(twin, copy.deepcopy(batch))), "work the same once pickled")

    def explaining() -> None:
        explainer = Explainer(cls(model), copy.deepcopy(batch) if is_table else None, max_queries=200)
        explainer.explain_many(copy.deepcopy(batch[:1]))

    tests = (protocol, claims, batching, inputs_unchanged, pickling, explaining)
    return {test.__name__.replace("_", " "): test for test in tests}

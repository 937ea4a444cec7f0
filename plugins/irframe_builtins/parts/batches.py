"""What a model gets for several inputs."""

from collections.abc import Sequence
from typing import Any

import attrs

from irframe import Batch
from irframe.api.adapter import built
from irframe_builtins.parts.records import Form, Key, gathered


@attrs.frozen(eq=False)
class PartsBatch(Batch):
    """A batch for each part, any of which may be a `Batch` itself."""

    form: Form
    keys: Sequence[Key]
    batches: Sequence[Any]

    def build(self) -> Any:
        return gathered(self.form, self.keys, [built(each) for each in self.batches])

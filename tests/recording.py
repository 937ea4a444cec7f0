"""Models for tests, which remember what they were asked."""

import numpy as np
import pandas as pd


class Recorder:
    """A function of a batch that keeps each batch."""

    def __init__(self, function):
        self.function, self.batches = function, []

    def __call__(self, batch):
        self.batches.append(batch)
        return self.function(batch)

    @property
    def seen(self):
        """All inputs, as one frame, array or list."""
        if isinstance(self.batches[0], list):
            return [item for batch in self.batches for item in batch]
        return (pd.concat if isinstance(self.batches[0], pd.DataFrame) else np.concatenate)(self.batches)


def two_classes(chance):
    chance = np.asarray(chance, float)
    return np.column_stack([1 - chance, chance])


def keyword(word):
    """A classifier of texts that looks for one word."""
    return lambda texts: two_classes([0.9 if word in text else 0.2 for text in texts])


def weights(explanation):
    """The weight of each concept of a table, by its first column."""
    return {effect.concept.columns[0]: effect.weight for effect in explanation.effects}


def normal(rows=1000, columns=4, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, columns))

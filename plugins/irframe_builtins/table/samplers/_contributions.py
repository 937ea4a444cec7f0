"""A random forest that mimics a model, and its path contributions as treeinterpreter defines them."""

import numpy as np
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from irframe import Floats, Ints

_LARGEST = float(np.finfo(np.float32).max) / 2**32  # scikit-learn sums float32 values to check them


class Forest:
    """Fitted to the model's classes if its outputs are probabilities, and otherwise to the outputs."""

    def __init__(self, rows: Floats, outputs: Floats, trees: int, rng: np.random.Generator) -> None:
        self.classifies = (
            outputs.shape[1] > 1 and outputs.min() >= 0 and np.allclose(outputs.sum(axis=1), 1, atol=0.01)
        )
        kind = RandomForestClassifier if self.classifies else RandomForestRegressor
        labels = outputs.argmax(axis=1) if self.classifies else outputs.squeeze() / (outputs.std() or 1)
        self.model = kind(trees, random_state=int(rng.integers(2**31))).fit(_readable(rows), labels)
        self.trees = [estimator.tree_ for estimator in self.model.estimators_]
        self.offsets = np.cumsum([0, *(tree.node_count for tree in self.trees)])

        self.values = np.concatenate([tree.value.reshape(tree.node_count, -1) for tree in self.trees]) / trees
        self.parents = np.arange(len(self.values))
        features = np.zeros(len(self.values), int)
        for tree, offset in zip(self.trees, self.offsets, strict=False):
            (splits,) = np.nonzero(tree.children_left >= 0)
            for children in (tree.children_left[splits] + offset, tree.children_right[splits] + offset):
                self.parents[children], features[children] = splits + offset, tree.feature[splits]
        self.shape = (rows.shape[1], self.values.shape[1])
        places = features[:, None] * self.shape[1] + np.arange(self.shape[1])
        self.steps = sparse.csr_array(
            (
                (self.values - self.values[self.parents]).ravel(),
                places.ravel(),
                np.arange(0, places.size + 1, self.shape[1]),
            ),
            shape=(len(self.values), rows.shape[1] * self.shape[1]),
        )
        """What entering each node adds, to the feature that its parent splits on."""

    def explain(self, rows: Floats) -> tuple[Floats, Ints]:
        """(n, columns, classes) contributions, and the forest's class for each row."""
        readable = _readable(rows)
        leaves = np.array([tree.apply(readable) for tree in self.trees]).T + self.offsets[:-1]
        visited = [leaves]
        while (
            (above := self.parents[visited[-1]]) != visited[-1]
        ).any():  # a root is its own parent, and adds 0
            visited.append(above)
        nodes = np.hstack(visited)
        paths = sparse.csr_array(
            (np.ones(nodes.size), nodes.ravel(), np.arange(0, nodes.size + 1, nodes.shape[1])),
            shape=(len(rows), len(self.values)),
        )
        contributions = (paths @ self.steps).toarray().reshape(len(rows), *self.shape)
        return contributions, self.values[leaves].sum(axis=1).argmax(axis=1) * self.classifies


def _readable(rows: Floats) -> Floats:
    return np.ascontiguousarray(rows.clip(-_LARGEST, _LARGEST), np.float32)

"""Measures of a representation, on your own model and data. Each returns an `Audit`."""

from irframe.audit._coefficients import coefficients, decompose
from irframe.audit._compare import compare
from irframe.audit._neighbourhood import neighbourhood
from irframe.audit._occlusion import occlusion
from irframe.audit._purity import purity
from irframe.audit._result import Audit
from irframe.audit._robustness import robustness

__all__ = [
    "Audit",
    "coefficients",
    "compare",
    "decompose",
    "neighbourhood",
    "occlusion",
    "purity",
    "robustness",
]

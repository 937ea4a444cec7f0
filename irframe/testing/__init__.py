"""Conformance checks for everything that a plugin can offer. In a plugin's tests:

def test_stripes_conforms():
    irframe.testing.check("segmenter", "stripes:count=6")
"""

from irframe.testing.checks import Result, check, results

__all__ = ["Result", "check", "results"]

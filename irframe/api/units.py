"""What an explained output is."""

from typing import Literal

Units = Literal["probability", "score", "label", "value"]
"""A class's probability; its score, on any scale; 1 or 0 for a model that gives only its label; or any other number."""

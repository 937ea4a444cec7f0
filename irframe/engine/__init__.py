"""The one loop that explains every modality: draw, ask, encode, fit, and stop when settled."""

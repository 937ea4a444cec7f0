"""An explanation, and its JSON."""

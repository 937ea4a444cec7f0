"""The built-in occluders."""

"""The built-in tokenisers."""

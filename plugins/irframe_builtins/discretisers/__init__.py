"""The built-in discretisers."""

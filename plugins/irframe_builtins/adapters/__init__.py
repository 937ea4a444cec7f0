"""Adapters for model libraries. Each imports its library only once it is given one of its models."""

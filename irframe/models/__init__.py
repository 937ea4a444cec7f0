"""Asking a model: one adapter for each library, checks on what comes back, and batching."""

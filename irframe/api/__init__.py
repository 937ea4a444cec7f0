"""All that a plugin author reads: hooks, protocols, and the values that pass between the core and a plugin."""

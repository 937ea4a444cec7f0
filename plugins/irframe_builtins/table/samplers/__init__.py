"""The samplers of rows."""

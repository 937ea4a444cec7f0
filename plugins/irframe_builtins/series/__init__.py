"""Windows of a time series, explained by stretches of their channels."""

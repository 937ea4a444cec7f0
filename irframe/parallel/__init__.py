"""Explaining many instances: in groups, in this process, on joblib's workers or on a Dask cluster."""

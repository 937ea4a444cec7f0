"""Several inputs, each of any modality, explained together."""

"""Voxpost beside its peers, in one run."""

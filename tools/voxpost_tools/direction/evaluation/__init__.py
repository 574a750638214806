"""Measures the direction stage: accuracy, ablation, streams and the beam."""

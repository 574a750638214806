"""Training, evaluation, studies and benchmarks for Voxpost."""

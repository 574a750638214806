"""Synthetic rooms, noises and voices."""

"""Sparse coding: the coder, the speech dictionary, the denoiser and the archives."""

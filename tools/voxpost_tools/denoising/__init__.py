"""Training and measuring the denoiser, and measuring the archive."""

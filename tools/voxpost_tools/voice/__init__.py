"""Training and testing the vowel finder and the screening classifier."""

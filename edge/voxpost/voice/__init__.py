"""Finding a held vowel, measuring it, and screening it for a voice disorder."""

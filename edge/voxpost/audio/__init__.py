"""Audio in and out: files, sound cards, boards and channel health."""

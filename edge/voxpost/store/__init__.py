"""The results database and the audio that is kept beside it."""

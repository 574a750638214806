"""The one simulator: sources, rooms, microphones and codecs. Its users choose the parameters."""

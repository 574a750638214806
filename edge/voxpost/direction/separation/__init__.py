"""Separates talkers of known bearing: live, or a whole recording at a time."""

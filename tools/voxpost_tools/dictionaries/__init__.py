"""Learning dictionaries, and the studies of three papers."""

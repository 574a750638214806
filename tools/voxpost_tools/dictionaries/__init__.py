"""Learning dictionaries, and scoring them."""

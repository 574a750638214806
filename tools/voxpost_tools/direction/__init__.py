"""Training and evaluating the direction stage."""

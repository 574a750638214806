"""Training and studies for the direction stage."""

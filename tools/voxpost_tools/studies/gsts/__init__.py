"""The study of the GSTS paper, repeated on open data."""

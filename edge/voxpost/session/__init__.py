"""Guided screenings. They know the service only through `host.Host`."""

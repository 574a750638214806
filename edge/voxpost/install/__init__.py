"""Setting a machine up to run the service, and undoing that."""

"""The `voxpost` command: parse, call, print."""

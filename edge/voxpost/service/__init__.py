"""The long-running service: its loop, store, control socket and panel."""

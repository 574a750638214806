"""The long-running service: its loop, control socket, client and panel."""

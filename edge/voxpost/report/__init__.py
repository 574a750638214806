"""What leaves the device: printable pages and exports, made from the store alone."""

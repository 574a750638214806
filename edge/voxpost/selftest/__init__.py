"""The on-device test suite. It needs no checkout, compiler or network."""

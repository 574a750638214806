"""C kernels, and the wrappers that check what goes into them."""

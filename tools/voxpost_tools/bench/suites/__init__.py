"""One module a benchmark, each with `run(options) -> Iterator[Row]`."""

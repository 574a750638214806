"""The error that users see."""


class VoxpostError(ValueError):
    """A fault that the user can act on. Its text is one line that names the cause."""


class VoxpostWarning(UserWarning):
    """The job was done, on input that the user should know to be incomplete."""


def describe(error: OSError | VoxpostError) -> str:
    """One line for a person, with no errno in it."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)

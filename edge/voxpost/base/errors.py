"""The error that users see."""


class VoxpostError(ValueError):
    """A fault that the user can act on. Its text is one line that names the cause."""


class StateError(VoxpostError):
    """A fault that the service shows as its state. `state` is the short name of the cause."""

    def __init__(self, state: str, reason: str) -> None:
        super().__init__(reason)
        self.state = state


class VoxpostWarning(UserWarning):
    """The job was done, on input that the user should know to be incomplete."""


def describe(error: OSError | VoxpostError) -> str:
    """One line for a person, with no errno in it."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)

from tests.session.clinic import clinic  # noqa: F401

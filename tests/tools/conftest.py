from tests.support.speech_corpora import synthetic_corpora  # noqa: F401

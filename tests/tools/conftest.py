import pytest
from distributed import LocalCluster

from tests.support.speech_corpora import synthetic_corpora  # noqa: F401


@pytest.fixture
def cluster():
    with LocalCluster(
        n_workers=2, threads_per_worker=2, processes=False, protocol="tcp", host="127.0.0.1",
        dashboard_address=None, worker_dashboard_address=None,
    ) as running:  # fmt: skip
        yield running

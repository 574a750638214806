import re

import pytest

from voxpost_tools.main import main


@pytest.fixture
def reproduce(synthetic_corpora, tmp_path, capsys):
    def run(study, *options):
        figure = tmp_path / "figure.png"
        common = ["--scale", "quick", "--data", str(synthetic_corpora), "--figure", str(figure)]
        assert main(["reproduce", study, *common, "--force", *options]) == 0
        assert figure.read_bytes().startswith(b"\x89PNG")
        printed = capsys.readouterr().out
        assert "the paper's claim" in printed
        assert not re.search(r"\b(nan|inf)\b", printed)
        return printed

    return run


def figures(printed, row):
    (line,) = [line for line in printed.splitlines() if line.startswith(f"| {row} ")][:1]
    return [float(number) for number in re.findall(r"-?\d+\.\d+", line)]


def test_transfer_is_the_same_on_a_dask_cluster(reproduce, cluster):
    printed = reproduce("transfer", "--jobs", "1")
    assert all(few < many for few, many in (figures(printed, row) for row in ("ksvd", "tsrd")))
    assert reproduce("transfer", "--dask", cluster.scheduler_address) == printed
    assert cluster.scheduler.n_tasks > 0


def test_subspace_denoises_a_vowel(reproduce):
    assert min(figures(reproduce("subspace", "--jobs", "1"), "0")[:2]) > 3


def test_factors_rebuilds_faces(reproduce):
    psnr_db, ssim, *_ = figures(reproduce("factors", "--jobs", "1"), "patch")
    assert psnr_db > 28
    assert 0.9 < ssim < 1

import numpy as np
import pytest

from voxpost.audio.geometry import degrees_apart
from voxpost.base.errors import VoxpostError
from voxpost.direction.calibration import (
    Calibration,
    fit_calibration,
    load_calibration,
    save_calibration,
)


@pytest.mark.parametrize("seed", range(20))
def test_two_places_give_back_any_offset_and_mirror(seed):
    rng = np.random.default_rng(seed)
    true = Calibration(rng.uniform(0, 360), bool(seed % 2))
    first = rng.uniform(0, 360)
    marked = first, (first + rng.choice([-1, 1]) * rng.uniform(45, 135)) % 360
    fitted, error_deg = fit_calibration(
        (true.to_array(marked[0]) + 2, true.to_array(marked[1]) - 2), marked
    )
    assert fitted.mirror == true.mirror
    assert degrees_apart(fitted.offset_deg, true.offset_deg) < 0.1
    assert error_deg == pytest.approx(2)


@pytest.mark.parametrize(
    ("heard_deg", "marked_deg", "cause"),
    [
        ((0, 180), (0, 180), "180 degrees apart"),
        ((0, 10), (355, 5), "10 degrees apart"),
        ((0, 90), (0, np.nan), "degrees apart"),
        ((40, 45), (0, 90), "moved by 5 degrees"),
    ],
)
def test_places_that_cannot_tell_are_refused(heard_deg, marked_deg, cause):
    with pytest.raises(VoxpostError, match=cause):
        fit_calibration(heard_deg, marked_deg)


def test_a_calibration_survives_saving_and_a_windows_editor(tmp_path):
    path = tmp_path / "calibration.toml"
    save_calibration(path, Calibration(123.4, mirror=True))
    assert load_calibration(path) == Calibration(123.4, mirror=True)
    path.write_bytes(b"\xef\xbb\xbfOffset_deg = -30\r\n")
    assert load_calibration(path).to_room(0) == 330


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("format = 2", "upgrade"),
        ("offset = 3", "has `offset`"),
        ("offset_deg = nan", "a number"),
        ("offset_deg = true", "a number"),
        ('mirror = "no"', "true or false"),
    ],
)
def test_a_bad_file_names_its_fault(tmp_path, text, cause):
    (path := tmp_path / "calibration.toml").write_text(text)
    with pytest.raises(VoxpostError, match=cause):
        load_calibration(path)

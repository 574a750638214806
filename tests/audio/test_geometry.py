import pytest

from voxpost.audio.geometry import degrees_apart, load_array
from voxpost.base.errors import VoxpostError

PAIR = "microphones = [\n[-0.03, 0, 0],\n[0.03, 0, 0],\n]\n"


@pytest.mark.parametrize(
    "text", [PAIR, "\ufeff" + PAIR, PAIR.replace("\n", "\r\n"), "# Ward 3\n\n" + PAIR.upper()]
)
def test_an_array_as_people_save_it(tmp_path, text):
    (tmp_path / "a.toml").write_bytes(text.encode())
    assert load_array(tmp_path / "a.toml").positions_m.tolist() == [[-0.03, 0, 0], [0.03, 0, 0]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("microphones = [[-29, 0, 0], [29, 0, 0]]", "millimetres"),
        ("microphones = [[-2.9, 0, 0], [2.9, 0, 0]]", "centimetres"),
        ("microphones = [[0, 0, 0], [0.1, 0, 0], [0.1, 0, 0]]", "1 and 2 .* same place"),
        ("microphones = [[0, 0, 0], [0, 0, 0.1]]", "only in z"),
        ("microphones = [[0, 0, 0]]", "2 to 16"),
        ("microphones = [[0,03, 0, 0], [0,06, 0, 0]]", "valid TOML"),
        ("microphones = [[0,3, 0, 0], [0, 0, 0]]", "three numbers"),
        ("microphones = [[nan, 0, 0], [0, 0, 0]]", "three numbers"),
        ("mics = []", "needs `microphones"),
    ],
)
def test_a_wrong_array_gets_its_cause(tmp_path, text, cause):
    (tmp_path / "a.toml").write_text(text)
    with pytest.raises(VoxpostError, match=f"a.toml: .*{cause}"):
        load_array(tmp_path / "a.toml")


def test_angles_wrap():
    assert (degrees_apart(355, 5), degrees_apart(5, 355), degrees_apart(0, 180)) == (10, 10, 180)

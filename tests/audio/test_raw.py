import io
import wave

import numpy as np
import pytest
import soundfile

from voxpost.audio.decoders import PROCESSED_COMMENT
from voxpost.audio.files import AudioFile
from voxpost.audio.raw import CODINGS, RawFormat
from voxpost.audio.writing import audio_writer
from voxpost.base.errors import VoxpostError, VoxpostWarning

STEREO = RawFormat(CODINGS["S16_LE"], 16000, 2)


def read(path, raw=None):
    with AudioFile(path, raw) as audio:
        return np.concatenate(list(audio.blocks(audio.rate)))


@pytest.mark.parametrize("name", CODINGS)
def test_samples_come_back_with_a_header_or_with_their_format_stated(tmp_path, rng, name):
    raw = RawFormat(CODINGS[name], 8000, 3)
    samples = (rng.integers(-(2**15), 2**15, (17001, 3)) / 2**15).astype(np.float32)
    (tmp_path / "a.raw").write_bytes(raw.encode(samples))
    (tmp_path / "a.wav").write_bytes(raw.wav_header(PROCESSED_COMMENT) + raw.encode(samples))
    np.testing.assert_array_equal(read(tmp_path / "a.raw", raw), samples)
    np.testing.assert_array_equal(read(tmp_path / "a.wav"), samples)
    with AudioFile(tmp_path / "a.wav") as audio:
        assert audio.is_processed


def test_samples_are_little_endian_and_clip_without_wrapping():
    data = STEREO.encode(np.array([[0.5, -2], [2, 1 / 2**15]], np.float32))
    assert data == b"\x00\x40\x00\x80\xff\x7f\x01\x00"
    with wave.open(io.BytesIO(STEREO.wav_header("odd") + data)) as stream:
        assert (stream.getnchannels(), stream.getframerate()) == (2, 16000)
        assert stream.readframes(9) == data


def test_what_does_not_fit_the_stated_format_is_named(tmp_path):
    soundfile.write(path := tmp_path / "a.wav", np.zeros((100, 2)), 16000)
    with pytest.raises(VoxpostError, match="has a header"):
        read(path, STEREO)
    path.write_bytes(bytes(402))
    with pytest.warns(VoxpostWarning, match="inside a frame"):
        assert len(read(path, STEREO)) == 100
    path.write_bytes(bytes(3))
    with pytest.raises(VoxpostError, match="has no samples"):
        read(path, STEREO)


@pytest.mark.parametrize("suffix", ["wav", "rf64", "flac", "aiff", "ogg", "mp3"])
@pytest.mark.parametrize("processed", [True, False])
def test_processed_audio_keeps_its_label(tmp_path, suffix, processed):
    with audio_writer(path := tmp_path / f"a.{suffix}", processed=processed) as file:
        file.write(np.zeros(3200))
    with AudioFile(path) as audio:
        assert audio.is_processed is processed
    assert len(read(path)) == 3200

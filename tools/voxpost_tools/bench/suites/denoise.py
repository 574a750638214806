"""`denoise` beside RNNoise, and the archive beside Opus, from Python and from the command line."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import soundfile

from voxpost.audio import opus
from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError
from voxpost.base.timing import RATE
from voxpost.sparse.denoiser import denoise, load_model
from voxpost_tools.bench.measure import Options, Row, race, voxpost_command
from voxpost_tools.denoising import peers
from voxpost_tools.denoising.scores import si_sdr_db
from voxpost_tools.simulation.noises import fan
from voxpost_tools.simulation.voices import speech

UNIT = "ms a second"
KBPS = 16
SOUNDFILE_LEVEL = 0.95  # its nearest to the archive's bit rate


def run(options: Options) -> Iterator[Row]:
    rng, seconds = np.random.default_rng(0), 6 if options.quick else 60
    clean = speech(rng, seconds)
    clean *= 0.05 / clean.std()
    noisy = clean + 0.02 * fan(rng, len(clean))
    rounds = min(options.rounds, 3)
    yield _from_python(clean[: 3 * RATE], noisy[: 3 * RATE], options.rounds)
    yield (long := _from_python(clean, noisy, rounds))
    yield _from_command_line(noisy, long, rounds)
    yield _archive(clean, rounds)
    yield _speech_archive(clean, rounds)


def _from_python(clean: Floats, noisy: Floats, rounds: int) -> Row:
    ours = partial(denoise, noisy, model=load_model())
    theirs, seconds = partial(peers.rnnoise, noisy), len(noisy) / RATE
    ours_db, theirs_db = (si_sdr_db(clean, method()) for method in (ours, theirs))
    if min(ours_db, theirs_db) < 0:
        raise VoxpostError(f"a denoiser lost the speech: {ours_db:.1f} and {theirs_db:.1f} dB")
    taken = [1000 * each / seconds for each in race(rounds, ours, theirs)]
    note = f"SI-SDR {ours_db:.1f} and {theirs_db:.1f} dB on synthetic speech"
    return Row(f"`Denoiser`, {seconds:.0f} s", UNIT, taken[0], "RNNoise", taken[1], note)


def _from_command_line(noisy: Floats, in_python: Row, rounds: int) -> Row:
    seconds = len(noisy) / RATE
    with tempfile.TemporaryDirectory() as folder:
        source, out = Path(folder, "in.wav"), Path(folder, "out.wav")
        soundfile.write(source, noisy, RATE)
        command = partial(voxpost_command, "denoise", source, out, "--force")
        ours = 1000 * race(rounds, command)[0] / seconds
    work, note = f"`voxpost denoise`, {seconds:.0f} s", "start-up counted for us alone"
    return Row(work, UNIT, ours, "RNNoise", in_python.theirs, note)


def _archive(clean: Floats, rounds: int) -> Row:
    codecs = [partial(way, clean, KBPS) for way in (peers.through_sparse_codes, peers.through_opus)]
    ours_db, theirs_db = (si_sdr_db(clean, codec()[0]) for codec in codecs)
    ours, theirs = (1000 * RATE * each / len(clean) for each in race(rounds, *codecs))
    note = f"SI-SDR {ours_db:.1f} and {theirs_db:.1f} dB"
    return Row(f"encode and decode at {KBPS} kbit/s", UNIT, ours, "Opus", theirs, note)


def _speech_archive(clean: Floats, rounds: int) -> Row:
    with tempfile.TemporaryDirectory() as folder:
        paths = Path(folder, "ours.opus"), Path(folder, "theirs.opus")

        def archive() -> None:
            paths[0].unlink(missing_ok=True)
            with opus.open_speech_archive(paths[0]) as writer:
                writer.write(clean)

        options = {"format": "OGG", "subtype": "OPUS", "compression_level": SOUNDFILE_LEVEL}
        through_soundfile = partial(soundfile.write, paths[1], clean, RATE, **options)
        taken = race(rounds, archive, through_soundfile)
        kbps = [f"{path.stat().st_size * 8e-3 * RATE / len(clean):.0f}" for path in paths]
    ours, theirs = (1000 * RATE * each / len(clean) for each in taken)
    note = f"{' and '.join(kbps)} kbit/s"
    return Row("the service's Opus archive", UNIT, ours, "Opus through soundfile", theirs, note)

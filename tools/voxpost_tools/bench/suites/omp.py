"""The sparse coder beside `spams.omp`, on live blocks, and on two threads."""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError
from voxpost.sparse.coder import SparseCoder
from voxpost.sparse.dictionary import speech_dictionary, unit_rows
from voxpost_tools.bench.measure import Options, Row, race
from voxpost_tools.dictionaries import spams_peer
from voxpost_tools.dictionaries.codes import frame_snr_db
from voxpost_tools.dictionaries.excerpts import loud_frames
from voxpost_tools.dictionaries.fixed import structured
from voxpost_tools.simulation.voices import speech

SIZES = ((256, 1024, 21), (256, 512, 11), (64, 512, 8))  # samples, atoms, sparsity
LIVE_FRAMES = 8
AGREEMENT_DB = 0.05
UNIT = "µs a frame"


def run(options: Options) -> Iterator[Row]:
    count = 400 if options.quick else 5000
    rng = np.random.default_rng(0)
    talk = np.concatenate([speech(rng, count / 250, pitch_hz) for pitch_hz in (100, 150, 220)])
    talk += rng.normal(0, 0.01 * talk.std(), len(talk)).astype(np.float32)
    for length, atom_count, sparsity in SIZES:
        frames = unit_rows(loud_frames(talk, length, 64)[:count])
        shipped = (length, atom_count) == SIZES[0][:2]
        atoms = speech_dictionary() if shipped else structured(atom_count, length)
        yield _beside_spams(atoms, frames, sparsity, options.rounds)
        if shipped:
            yield from _beside_itself(SparseCoder(atoms), frames, sparsity, options.rounds)


def _beside_spams(atoms: Floats, frames: Floats, sparsity: int, rounds: int) -> Row:
    coder = SparseCoder(atoms)
    ours_db = frame_snr_db(frames, frames - coder.decode(*coder.encode(frames, sparsity)))
    theirs_db = frame_snr_db(frames, frames - spams_peer.omp(atoms, frames, sparsity).T @ atoms)
    if not abs(ours_db - theirs_db) <= AGREEMENT_DB:
        raise VoxpostError(f"the SNR is {ours_db:.2f} dB, but {theirs_db:.2f} dB with SPAMS")
    # SPAMS builds the Gram matrix in every call, so we do too.
    peer = partial(spams_peer.omp, atoms, frames, sparsity)
    times = race(rounds, lambda: SparseCoder(atoms).encode(frames, sparsity), peer)
    ours, theirs = (1e6 * taken / len(frames) for taken in times)
    work = f"OMP, {atoms.shape[1]} x {len(atoms):,}, {sparsity} atoms, {len(frames):,} frames"
    return Row(work, UNIT, ours, "spams.omp", theirs, f"SNR {ours_db:.2f} and {theirs_db:.2f} dB")


def _beside_itself(coder: SparseCoder, frames: Floats, sparsity: int, rounds: int) -> Iterator[Row]:
    blocks = np.split(frames, range(LIVE_FRAMES, len(frames), LIVE_FRAMES))
    per_frame = 1e6 / len(frames)
    encode = partial(coder.encode, sparsity=sparsity)
    batch, live = race(rounds, lambda: encode(frames), lambda: list(map(encode, blocks)))
    work = f"OMP on live blocks of {LIVE_FRAMES} frames"
    yield Row(work, UNIT, live * per_frame, "one large batch", batch * per_frame)

    threaded = (partial(encode, frames, threads=count) for count in (1, 2))
    one, two = race(3 * rounds, *threaded, clock=time.perf_counter)
    yield Row("OMP on two threads", UNIT, two * per_frame, "one thread", one * per_frame, "elapsed")

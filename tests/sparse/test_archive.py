"""The archive format, from audio to bytes and back, whole and damaged."""

import io
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from voxpost.base.errors import VoxpostError
from voxpost.base.timing import RATE
from voxpost.sparse.codec import mdct, packets
from voxpost.sparse.codec.decoder import LONGEST_FILL_S, Decoder, Loss
from voxpost.sparse.codec.encoder import Encoder, Target

PACKET = packets.packet_samples(RATE)


def encode(samples, rate=RATE, **target):
    return list(Encoder(rate, Target(**target)).encode([samples]))


def decode(*parts):
    decoder = Decoder(io.BytesIO(b"".join(parts)))
    return np.concatenate(list(decoder.blocks())), decoder.losses


def parsed(part):
    return next(packets.valid_packets(io.BytesIO(part), "test"))


def resealed(part):
    return part[:4] + zlib.crc32(part[8:]).to_bytes(4, "little") + part[8:]


@pytest.fixture(scope="module")
def parts(talk):
    return encode(talk)


@pytest.fixture(scope="module")
def whole(parts):
    return decode(*parts)[0]


def test_every_tiling_is_an_orthonormal_basis():
    levels = np.array([0, 0, 1, 1, 2, 2, 2, 2] + [3] * 8 + [4] * 16)
    basis = np.array([mdct.analyse(row, levels, 4) for row in np.eye(128)])
    assert basis @ basis.T == pytest.approx(np.eye(128), abs=1e-5)
    assert mdct.synthesise(basis[37], levels, 4) == pytest.approx(np.eye(128)[37], abs=1e-5)


def test_a_click_gets_short_blocks_and_a_tone_long_ones():
    samples = np.sin(0.3 * np.arange(4096)) * (np.arange(4096) < 3072)
    samples[3500] = 10
    levels = mdct.sparsest_tiling(mdct.in_every_length(samples, 64), 0.1, 64)
    assert (levels[3500 // 64], levels[1500 // 64] >= 3) == (0, True)


@pytest.mark.parametrize("kbps", [2, 16, 64])
def test_the_bit_rate_is_used_and_not_exceeded(talk, kbps):
    assert 0.97 <= sum(map(len, encode(talk, kbps=kbps))) / (kbps * 125 * 5) <= 1


@pytest.mark.parametrize("wanted_db", [5, 30, 70])
@pytest.mark.parametrize("gain", [1e-4, 3e4])
def test_the_snr_is_met_closely_at_any_level(talk, snr_db, wanted_db, gain):
    clip = gain * talk[:RATE]
    assert -0.01 < snr_db(clip, decode(*encode(clip, snr_db=wanted_db))[0]) - wanted_db < 0.3


def test_an_offset_does_not_count_towards_the_snr(talk, snr_db):
    copy, _ = decode(*encode(talk[:RATE] + 0.5, snr_db=20))
    assert snr_db(talk[:RATE], copy - 0.5) == pytest.approx(20, abs=0.3)


def test_random_lengths_rates_and_cuts_come_back_whole(rng, snr_db):
    for rate, length in [(8000, 1), (8000, 16384), (8000, 200000), (22050, 40001), (192000, 999)]:
        noise = rng.standard_normal(length, np.float32)
        encoder, blocks = Encoder(rate, Target(snr_db=20)), np.array_split(noise, 7)
        copy, losses = decode(*encoder.encode(blocks))
        assert (len(copy), losses) == (length, [])
        assert snr_db(noise, copy) >= 19.99


@pytest.mark.parametrize("target", [{}, {"snr_db": 30}])
def test_silence_costs_next_to_nothing(target):
    parts = encode(np.zeros(PACKET), **target)
    assert len(parts[0]) < 60
    assert decode(*parts)[0].tolist() == [0] * PACKET


def test_an_archive_of_the_first_version_still_decodes(each_isa, snr_db):
    """The file holds the synthetic chirp below. Never write it anew: add one for each version."""
    time = np.arange(6000) / RATE
    chirp = 0.5 * np.sin(2 * np.pi * (200 + 3000 * time) * time) * (time < 0.3)
    copy, _ = decode((Path(__file__).parent / "synthetic_chirp_v1.vxp").read_bytes())
    assert snr_db(chirp, copy) == pytest.approx(40, abs=0.2)


@pytest.mark.parametrize("lost", [0, 1])
def test_damage_costs_only_its_own_packet(parts, whole, lost):
    damaged = [part[:50] + part[53:] if k == lost else part for k, part in enumerate(parts)]
    copy, losses = decode(*damaged)
    assert np.array_equal(copy, whole * (np.arange(len(whole)) // PACKET != lost))
    assert losses == [Loss(lost * PACKET / RATE, (lost + 1) * PACKET / RATE)]


@pytest.mark.parametrize("kept_bytes", [0, 9, 200])
def test_a_cut_file_says_where_it_ends(parts, whole, kept_bytes):
    copy, losses = decode(parts[0], parts[1][:kept_bytes])
    assert np.array_equal(copy, whole[:PACKET])
    assert losses == [Loss(PACKET / RATE, None)]


def test_joined_archives_play_in_turn(parts, whole):
    copy, losses = decode(*parts, *parts)
    assert np.array_equal(copy, np.tile(whole, 2))
    assert not losses


@pytest.mark.native
def test_a_few_bytes_cannot_ask_for_hours(parts):
    decoder = Decoder(io.BytesIO(replace(parsed(parts[0]), number=80000).to_bytes()))
    assert sum(map(len, decoder.blocks())) == LONGEST_FILL_S * RATE + PACKET


@pytest.mark.parametrize(
    ("place", "value", "message"), [(12, b"\x02", "format 2"), (13, b"next", "dictionary")]
)
def test_a_later_format_or_dictionary_is_named(parts, place, value, message):
    with pytest.raises(VoxpostError, match=message):
        decode(resealed(parts[0][:place] + value + parts[0][place + len(value) :]))


def test_fuzzed_files_give_only_sound_parts(parts, whole, rng):
    for _ in range(40):
        content = bytearray(b"".join(parts))
        for place in rng.integers(len(content), size=2):
            content[place : place + rng.integers(9)] = rng.choice([b"VXPA", rng.bytes(5)])
        copy, losses = decode(content)
        sound = np.ones(len(copy), bool)
        for loss in losses:
            sound[round(loss.start_s * RATE) : loss.end_s and round(loss.end_s * RATE)] = False
        assert np.array_equal(copy, whole[: len(copy)] * sound)
        assert losses or len(copy) == len(whole)


def test_fuzzed_packets_with_true_checksums_give_numbers_or_an_error(talk, rng):
    (part,), decoded = encode(talk[5000:7000]), 0
    for _ in range(150):
        content = bytearray(part)
        for place in rng.integers(12, rng.choice([packets.HEADER_BYTES, len(part)]), size=2):
            content[place] = rng.integers(256)
        try:
            block = next(Decoder(io.BytesIO(resealed(bytes(content)))).blocks())
        except VoxpostError:
            continue
        assert np.isfinite(block).all()
        decoded += 1
    assert 50 < decoded < 150

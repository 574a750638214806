"""Writes a trained denoiser as a model file."""

import io
from pathlib import Path

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.sparse.denoiser import ATOMS_NAME, KIND
from voxpost.sparse.denoiser.spectra import HOP_FRAMES
from voxpost_tools import export
from voxpost_tools.denoising.network import build_network


def save_denoiser(
    path: Path, weights: list[Floats], atoms: Floats, *, sparse: bool, overwrite: bool = False
) -> None:
    """One hop a call, with float16 weights: int8 states would drift from frame to frame."""
    network = build_network(1, HOP_FRAMES, sparse=sparse)
    network.set_weights(weights)
    packed, rng = io.BytesIO(), np.random.default_rng(0)
    np.save(packed, atoms)
    export.save_model(
        path,
        export.to_float16(network),
        kind=KIND,
        metadata={"weights": network.count_params(), "speech_atoms": len(atoms), "sparse": sparse},
        probe_inputs=[rng.normal(0, 0.3, tensor.shape) for tensor in network.inputs],
        attachments={ATOMS_NAME: packed.getvalue()},
        overwrite=overwrite,
    )

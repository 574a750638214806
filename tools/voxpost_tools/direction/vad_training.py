"""Builds the model of the VAD, the speech detector, scored through the saved file."""

from pathlib import Path

import numpy as np

from voxpost.direction import vad
from voxpost.inference.model import Model
from voxpost_tools import export
from voxpost_tools.direction import sounds
from voxpost_tools.direction.examples import STEP, Table
from voxpost_tools.direction.vad_examples import NO_SPEECH, SPEECH, vad_examples
from voxpost_tools.direction.vad_network import TrainableVad
from voxpost_tools.simulation.sources import CORPORA, Sources
from voxpost_tools.tables import markdown_table

VALIDATION_SHARE = 0.04


def train_vad(
    data: Path, scenes: int, epochs: int, out: Path, command: str, *, overwrite: bool
) -> str:
    """Writes the model and its card, and returns the scores."""
    table, network = vad_examples(Sources(data), scenes), TrainableVad()
    network.fit(table, epochs)
    rng = np.random.default_rng(0)
    probes = [rng.uniform(0, 1, tensor.shape) for tensor in network.model.inputs]
    flatbuffer = network.to_int8(table)
    export.save_model(
        out, flatbuffer, kind=vad.KIND, metadata={}, probe_inputs=probes, overwrite=overwrite
    )
    unseen = vad_examples(Sources(data, held_out=True), int(VALIDATION_SHARE * scenes) + 1)
    card = export.Card(
        "Speech detector",
        "An int8 network that sums up each 96 ms hop, along frequency and along pitch, and judges "
        "the last eight summaries. It hears the array's mean spectrum, how each tone holds or "
        "slides, and how the microphones' coherence differs from the background's. A held vowel "
        "counts as speech.",
        f"{scenes:,} simulated scenes, half of them machines alone. {sounds.DESCRIPTION}",
        CORPORA,
        command,
        _score(out, unseen),
    )
    export.write_card(out, card, overwrite=overwrite)
    return card.scores


def _score(path: Path, table: Table) -> str:
    model, log_odds = Model(path), []
    for scene, active in zip(table["features"], table["active"], strict=True):
        detector = vad.Vad(model)
        hops = zip((scene * STEP).astype(np.float32), active, strict=True)
        log_odds.append([detector.classify(hop if is_active else None) for hop, is_active in hops])
    voices, machines = (np.array(log_odds)[table["labels"] == kind] for kind in (SPEECH, NO_SPEECH))
    rows = [
        (least, f"{np.mean(voices > least):.1%}", f"{np.mean(machines > least):.2%}")
        for least in (-2, 0, 2)
    ]
    table_text = markdown_table(("log-odds above", "hops of speech", "other hops"), rows)
    return f"Single hops of simulated scenes with held-out speakers and noises:\n\n{table_text}"

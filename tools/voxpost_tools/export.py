"""Turns a trained network into a Voxpost model file, with its card beside it."""

import io
import json
import warnings
import zipfile
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.outputs import new_file
from voxpost.inference import probes
from voxpost.inference.model import FORMAT_VERSION, HEADER_NAME, Network, checksum
from voxpost_tools.biases import with_dense_biases
from voxpost_tools.corpus import CREDITS


@dataclass(frozen=True)
class Card:
    """What a reader needs to trust or rebuild a model. The text is Markdown."""

    title: str
    description: str
    data: str
    corpora: Sequence[str]
    command: str
    scores: str

    def markdown(self) -> str:
        credit_lines = "".join(f"\n- {CREDITS[name]}" for name in self.corpora)
        return (
            f"# {self.title}\n\n{self.description}\n\n## Data\n\n{self.data}\n{credit_lines}\n\n"
            f"## Rebuild\n\n```sh\n{self.command}\n```\n\n## Scores\n\n{self.scores}\n"
        )


def to_int8(model: Any, samples: Sequence[Sequence[Floats]]) -> bytes:
    """Full-integer TFLite from a Keras model. Each sample lists the inputs of one call.

    It takes and gives float32: TFLite quantises a small input more quickly than numpy does.
    """
    import tensorflow as tf

    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    # By name: given a list, the converter calibrates several inputs in an order of its own.
    names = [tensor.name for tensor in model.inputs]
    converter.representative_dataset = lambda: (dict(zip(names, s, strict=True)) for s in samples)
    converter.target_spec.supported_ops = [tf.lite.OpsSet.TFLITE_BUILTINS_INT8]
    return with_dense_biases(_convert(converter))


def to_float16(model: Any) -> bytes:
    """TFLite with float16 weights, for models that int8 would spoil."""
    import tensorflow as tf

    converter = tf.lite.TFLiteConverter.from_keras_model(model)
    converter.target_spec.supported_types = [tf.float16]
    return _convert(converter)


def save_model(
    path: Path,
    flatbuffer: bytes,
    *,
    kind: str,
    metadata: Mapping[str, Any],
    probe_inputs: Sequence[Floats],
    attachments: Mapping[str, bytes] | None = None,
    overwrite: bool = False,
) -> None:
    """Write what `Model` reads.

    `probe_inputs` are stored with their outputs for the self-test, so they must be synthetic.
    """
    described = json.loads(json.dumps(dict(metadata), allow_nan=False))
    header = {
        "format": FORMAT_VERSION,
        "kind": kind,
        "flatbuffer_bytes": len(flatbuffer),
        "sha256": checksum(flatbuffer, kind, described),
        "metadata": described,
    }
    inputs: list[Floats] = [np.asarray(values, np.float32) for values in probe_inputs]
    members = {
        HEADER_NAME: json.dumps(header, indent=1).encode(),
        probes.PROBE_NAME: probes.pack_probe(inputs, Network(flatbuffer)(*inputs)),
        **(attachments or {}),
    }
    with new_file(path, overwrite=overwrite) as draft:
        draft.write_bytes(flatbuffer + _zipped(members))


def write_card(model_path: Path, card: Card, *, overwrite: bool = False) -> None:
    """Beside the model, with `.md`. It comes last: its scores are of the saved model."""
    with new_file(model_path.with_suffix(".md"), overwrite=overwrite) as draft:
        draft.write_text(card.markdown(), encoding="utf-8")


def _convert(converter: Any) -> bytes:
    import tensorflow as tf

    converter.optimizations = [tf.lite.Optimize.DEFAULT]
    # Keras describes the scratch copy that it saves, and the converter warns of its own defaults.
    with redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        return bytes(converter.convert())


def _zipped(members: Mapping[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)  # undated, so that builds repeat
    return packed.getvalue()

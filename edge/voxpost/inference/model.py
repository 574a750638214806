"""Model files, and running their networks.

A model is one file: the TFLite flatbuffer, followed by a zip archive that any TFLite runtime
ignores. The archive holds `voxpost.json` (format, kind, checksum, metadata, known outputs) and
whatever else the model's features depend on, which may be further models: its parts.
"""

import hashlib
import io
import json
import sys
import zipfile
import zlib
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from voxpost.base.arrays import Floats
from voxpost.base.errors import VoxpostError
from voxpost.base.stderr import quiet_stderr

FORMAT_VERSION = 1
HEADER_NAME = "voxpost.json"
MAX_MODEL_BYTES = 256 << 20


class Model:
    """A checked model file. The interpreter starts on first use, with one thread.

    `content` is that of a part, which has the path of the file that carries it.
    """

    def __init__(self, path: Path, kind: str | None = None, content: bytes | None = None) -> None:
        self.path = path
        content = content or _read(path)
        self.header, self._flatbuffer, self._attachments = _unpack(content, path)
        self.part_names = [name for name in self._attachments if name.endswith(".tflite")]
        self.kind: str = self.header["kind"]
        self.metadata: dict[str, Any] = self.header["metadata"]
        self.id = f"{path.stem}:{hashlib.sha256(content).hexdigest()[:12]}"
        if kind is not None and kind != self.kind:
            raise VoxpostError(f"{path}: is a {self.kind} model, where a {kind} model is needed")

    def attachment(self, name: str) -> bytes:
        if name not in self._attachments:
            raise VoxpostError(f"{self.path}: the model does not carry its {name}")
        return self._attachments[name]

    def take_part(self, name: str) -> "Model":
        """This model no longer holds it afterwards, so that its weights are in memory once."""
        if name in self.part_names and name not in self._attachments:
            self._read_again()
        part = Model(self.path, content=self.attachment(name))
        del self._attachments[name]
        return part

    def drop_parts(self) -> None:
        """Free their memory. `take_part` reads them from the file again."""
        for name in self.part_names:
            self._attachments.pop(name, None)

    def _read_again(self) -> None:
        again = Model(self.path)
        if again.id != self.id:
            raise VoxpostError(f"{self.path}: has changed since it was loaded; restart Voxpost")
        self._attachments = again._attachments

    def __call__(self, *inputs: Floats) -> list[Floats]:
        return self.network(*inputs)

    @cached_property
    def network(self) -> "Network":
        return Network(self._flatbuffer)


class Network:
    """A TFLite flatbuffer that takes and gives float32. Any quantising is done inside it."""

    def __init__(self, flatbuffer: bytes) -> None:
        inputs, outputs = _signature(flatbuffer)
        self.input_shapes = [tuple(tensor["shape"].tolist()) for tensor in inputs]
        self._inputs, self._outputs = ([t["index"] for t in each] for each in (inputs, outputs))
        self._interpreter = _interpreter_class()(model_content=flatbuffer, num_threads=1)
        with quiet_stderr():  # TFLite announces its delegate
            self._interpreter.allocate_tensors()

    def __call__(self, *inputs: Floats) -> list[Floats]:
        """Run once. The inputs have the shapes that the model was exported with."""
        for index, values in zip(self._inputs, inputs, strict=True):
            self._interpreter.set_tensor(index, np.asarray(values, np.float32))
        self._interpreter.invoke()
        return [self._interpreter.get_tensor(index) for index in self._outputs]

    def weights(self, size: int) -> Floats:
        """The one weight matrix of `size` numbers, dequantised."""
        for tensor in self._interpreter.get_tensor_details():
            if len(tensor["shape"]) == 2 and tensor["shape"].prod() == size:
                return self._read(tensor)
        raise VoxpostError(f"the model has no matrix of {size} weights")

    def _read(self, tensor: dict[str, Any]) -> Floats:
        values: Floats = self._interpreter.get_tensor(tensor["index"]).astype(np.float32)
        steps = tensor["quantization_parameters"]
        if not len(steps["scales"]):
            return values
        shape = [1] * values.ndim
        shape[steps["quantized_dimension"]] = -1
        values -= steps["zero_points"].reshape(shape)
        values *= steps["scales"].reshape(shape)
        return values


def _signature(flatbuffer: bytes) -> list[list[dict[str, Any]]]:
    """The inputs and the outputs. The converter shuffles them, but their names keep the order.

    An interpreter refuses to run while a profiler keeps its runner alive, so this asks another.
    """
    with quiet_stderr():
        runner = _interpreter_class()(model_content=flatbuffer).get_signature_runner()
    sides = runner.get_input_details(), runner.get_output_details()
    return [[tensor for _, tensor in sorted(side.items())] for side in sides]


def model_hash(model_id: str) -> str:
    """What identifies a model. The rest of its id is the name that its file had at the time."""
    return model_id.rpartition(":")[2]


def checksum(flatbuffer: bytes, kind: str, metadata: dict[str, Any]) -> str:
    """What `voxpost.json` records. The zip's own CRCs cover the attachments."""
    digest = hashlib.sha256(flatbuffer)
    digest.update(json.dumps([kind, metadata], sort_keys=True).encode())
    return digest.hexdigest()


def _read(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_MODEL_BYTES:
            raise VoxpostError(f"{path}: is over the {MAX_MODEL_BYTES >> 20} MiB limit for models")
        return path.read_bytes()
    except OSError as error:
        raise VoxpostError(f"{path}: {error.strerror}") from error


def _unpack(content: bytes, path: Path) -> tuple[dict[str, Any], bytes, dict[str, bytes]]:
    """Verify before TFLite sees a byte: it trusts a flatbuffer's contents."""
    damaged = VoxpostError(f"{path}: is damaged, or is not a Voxpost model")
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            attachments = {name: archive.read(name) for name in archive.namelist()}
        header = json.loads(attachments.pop(HEADER_NAME))
        version, flatbuffer = header["format"], content[: header["flatbuffer_bytes"]]
        intact = header["sha256"] == checksum(flatbuffer, header["kind"], header["metadata"])
    except (
        zipfile.BadZipFile, zlib.error, EOFError, KeyError, RuntimeError, TypeError, ValueError
    ) as error:  # fmt: skip
        raise damaged from error
    if version != FORMAT_VERSION:
        raise VoxpostError(f"{path}: has model format {version}; upgrade Voxpost to read it")
    if not intact:
        raise damaged
    return header, flatbuffer, attachments


def _interpreter_class() -> Any:
    if sys.maxsize > 2**32:
        from ai_edge_litert.interpreter import Interpreter
    else:  # LiteRT has no 32-bit build
        from tflite_runtime.interpreter import Interpreter  # type: ignore[no-redef, unused-ignore]
    return Interpreter

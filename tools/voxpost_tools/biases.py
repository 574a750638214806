"""Gives every int8 dense layer a bias: tflite-runtime 2.14 crashes on one that has none.

The converter drops a bias of zeros, so this cannot be done in Keras.
"""

from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

NO_TENSOR = -1


def with_dense_biases(flatbuffer: bytes) -> bytes:
    model = schema.ModelT.InitFromPackedBuf(bytearray(flatbuffer), 0)
    graph = model.subgraphs[0]
    lacking = [
        operator
        for operator in graph.operators
        if model.operatorCodes[operator.opcodeIndex].builtinCode
        == schema.BuiltinOperator.FULLY_CONNECTED
        and operator.inputs[2] == NO_TENSOR
    ]
    if not lacking:
        return flatbuffer
    for operator in lacking:
        source, weights, _ = operator.inputs
        operator.inputs = [source, weights, len(graph.tensors)]
        graph.tensors.append(_zero_bias(model, graph.tensors[source], graph.tensors[weights]))
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    return bytes(builder.Output())


def _zero_bias(model: Any, source: Any, weights: Any) -> Any:
    units = int(weights.shape[0])
    buffer, bias = schema.BufferT(), schema.TensorT()
    buffer.data = np.zeros(units, np.int32).view(np.uint8)
    bias.name, bias.shape, bias.type = weights.name + b"/bias", [units], schema.TensorType.INT32
    bias.buffer, bias.quantization = len(model.buffers), schema.QuantizationParametersT()
    bias.quantization.scale = source.quantization.scale * weights.quantization.scale
    bias.quantization.zeroPoint = weights.quantization.zeroPoint
    model.buffers.append(buffer)
    return bias

"""Builds an 8-bit ONNX model from a BERT or XLM-R model's safetensors, one tensor at a time."""

import json
import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper

# Rows of the vocabulary's table that are read at once.
ROWS = 8192
# Weights of 7 bits keep AVX2's sums of products from overflowing.
WEIGHT_RANGE, TABLE_RANGE = 63, 127
# onnxruntime maps data that starts on a page into memory, so only the rows of words in use are ever read.
PAGE = 4096
_CONTRIB = "com.microsoft"
# XLM-R has BERT's layers, and numbers its positions from after its padding token.
_FIRST_POSITION = {"bert": 0, "xlm-roberta": 2}
_STORED_AS = {"F32": TensorProto.FLOAT, "F16": TensorProto.FLOAT16, "BF16": TensorProto.BFLOAT16}


def can_build(config: dict[str, Any]) -> bool:
    """Whether this `config.json` describes a plain BERT or XLM-R model."""
    positions = config.get("position_embedding_type", "absolute")
    return config.get("model_type") in _FIRST_POSITION and (config.get("hidden_act"), positions) == ("gelu", "absolute")


def build(config: dict[str, Any], safetensors: Path, onnx: Path, data: Path) -> None:
    """Write the graph to `onnx`, and its weights to `data` in the same folder."""
    if not can_build(config):
        raise ValueError("only a plain BERT or XLM-R model can be built from its safetensors")
    with safetensors.open("rb") as source, data.open("wb") as target:
        graph = _Graph(_Weights(source), target, config["layer_norm_eps"])
        hidden = graph.embeddings(_FIRST_POSITION[config["model_type"]])
        for layer in range(config["num_hidden_layers"]):
            hidden = graph.layer(hidden, f"encoder.layer.{layer}", config["num_attention_heads"])
    inputs = [helper.make_tensor_value_info("input_ids", TensorProto.INT64, [1, "tokens"])]
    outputs = [helper.make_tensor_value_info(hidden, TensorProto.FLOAT, [1, "tokens", config["hidden_size"]])]
    model = helper.make_model(
        helper.make_graph(graph.nodes, "bert", inputs, outputs, graph.tensors),
        opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_CONTRIB, 1)],
        ir_version=8,
    )
    onnx.write_bytes(model.SerializeToString())


class _Weights:
    """A safetensors file: the length of a JSON header, the header, then each tensor's bytes."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        self._tensors = {re.sub(r"^(bert|roberta)\.", "", name): tensor for name, tensor in header.items()}
        self._start = file.tell()

    def whole(self, name: str) -> NDArray[np.float32]:
        return np.concatenate(list(self.blocks(name)))

    def shape(self, name: str) -> list[int]:
        return list(self._tensors[name]["shape"])

    def blocks(self, name: str) -> Iterator[NDArray[np.float32]]:
        tensor = self._tensors[name]
        if tensor["dtype"] not in _STORED_AS:
            raise ValueError(f"its weights are {tensor['dtype']}, and only F32, F16 and BF16 can be read")
        kind = helper.tensor_dtype_to_np_dtype(_STORED_AS[tensor["dtype"]])
        rows, *rest = tensor["shape"]
        self._file.seek(self._start + tensor["data_offsets"][0])
        for first in range(0, rows, ROWS):
            count = min(ROWS, rows - first)
            block = self._file.read(count * math.prod(rest) * kind.itemsize)
            yield np.frombuffer(block, kind).reshape(count, *rest).astype(np.float32)


class _Graph:
    """Builds the graph. Each method adds nodes, and returns their result's name. One text a run needs no mask."""

    def __init__(self, weights: _Weights, data: BinaryIO, epsilon: float) -> None:
        self.nodes: list[Any] = []
        self.tensors: list[TensorProto] = []
        self._weights, self._data, self._epsilon = weights, data, epsilon

    def embeddings(self, first_position: int) -> str:
        name, start, scales = "embeddings.word_embeddings.weight", self._next_page(), []
        for block in self._weights.blocks(name):
            rows, scale = _quantized(block, TABLE_RANGE)
            self._data.write(rows.tobytes())
            scales.append(scale)
        table = self._written(TensorProto.INT8, self._weights.shape(name), start)
        words = self._node("Cast", self._node("Gather", table, "input_ids"), to=TensorProto.FLOAT)
        words = self._node("Mul", words, self._node("Gather", self._tensor(np.concatenate(scales)), "input_ids"))

        first_segment = self._weights.whole("embeddings.token_type_embeddings.weight")[0]
        positions = self._weights.whole("embeddings.position_embeddings.weight")[first_position:]
        places = self._tensor(positions + first_segment)
        zero = self._node("Constant", value_ints=[0])
        places = self._node("Slice", places, zero, self._node("Shape", "input_ids", start=1))
        return self._added_and_normalized(words, places, "embeddings")

    def layer(self, hidden: str, name: str, heads: int) -> str:
        parts = [self._dense(hidden, f"{name}.attention.self.{part}") for part in ("query", "key", "value")]
        attended = self._node("MultiHeadAttention", *parts, domain=_CONTRIB, num_heads=heads)
        attended = self._dense(attended, f"{name}.attention.output.dense")
        hidden = self._added_and_normalized(attended, hidden, f"{name}.attention.output")
        wide = self._node("Gelu", self._dense(hidden, f"{name}.intermediate.dense"), domain=_CONTRIB)
        return self._added_and_normalized(self._dense(wide, f"{name}.output.dense"), hidden, f"{name}.output")

    def _dense(self, hidden: str, name: str) -> str:
        rows, scale = _quantized(self._weights.whole(f"{name}.weight"), WEIGHT_RANGE)
        weights = self._tensor(rows.T), self._tensor(scale[:, 0])
        bias = self._tensor(self._weights.whole(f"{name}.bias"))
        return self._node("DynamicQuantizeMatMul", hidden, *weights, "", bias, domain=_CONTRIB)

    def _added_and_normalized(self, one: str, other: str, name: str) -> str:
        scale, bias = (self._tensor(self._weights.whole(f"{name}.LayerNorm.{part}")) for part in ("weight", "bias"))
        return self._node("LayerNormalization", self._node("Add", one, other), scale, bias, epsilon=self._epsilon)

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        result = f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [result], **attributes))
        return result

    def _tensor(self, values: NDArray[Any]) -> str:
        start = self._next_page()
        self._data.write(values.tobytes())
        return self._written(helper.np_dtype_to_tensor_dtype(values.dtype), list(values.shape), start)

    def _next_page(self) -> int:
        self._data.write(bytes(-self._data.tell() % PAGE))
        return self._data.tell()

    def _written(self, kind: int, shape: list[int], start: int) -> str:
        """Declare the bytes from `start` to the end of the data file as a tensor."""
        tensor = TensorProto(name=f"weights_{len(self.tensors)}", data_type=kind, dims=shape)
        tensor.data_location = TensorProto.EXTERNAL
        place = {"location": Path(self._data.name).name, "offset": start, "length": self._data.tell() - start}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self.tensors.append(tensor)
        return tensor.name


def _quantized(rows: NDArray[np.float32], limit: int) -> tuple[NDArray[np.int8], NDArray[np.float32]]:
    """Round each row to whole numbers up to `limit`, and return them with the scale of each row."""
    scale = np.maximum(np.abs(rows).max(axis=1, keepdims=True), np.float32(1e-12)) / np.float32(limit)
    return np.rint(rows / scale).astype(np.int8), scale

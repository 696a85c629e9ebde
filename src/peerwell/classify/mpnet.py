"""MPNet with an adapter, as an ONNX graph of 8-bit weights that is built from the published ones.

A ready-made ONNX file has rounded its weights already, so an adapter could not be merged into it.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peerwell.classify.adapters import PROVIDERS, recipe_of
from peerwell.classify.encoder import MAX_TOKENS, Embedder
from peerwell.errors import ModelUnavailableError
from peerwell.files import cached, is_cached

MPNET = "sentence-transformers/all-mpnet-base-v2"
_LAYERS, _WIDTH, _HEADS, _FIRST_POSITION = 12, 768, 12, 2
_BLOCK = 64  # weights that share a scale. Inputs do so too, so an outlier spoils few others.

_START = """
<ir_version: 10, opset_import: ["" : 20, "com.microsoft" : 1]>
mpnet (int64[1, length] input_ids) => (float[1, length, width] state{layers})
<int64[1] zero = {{0}}, int64[2] zeros = {{0, 0}}, int64[2] last_axes = {{2, 3}}> {{
    length = Shape<start = 1>(input_ids)
    square = Concat<axis = 0>(length, length)
    bias = Slice(distances, zeros, square, last_axes)
    places = Slice(positions, zero, length)
    halved = Gather(words, input_ids)
    tokens = Cast<to = 1>(halved)
    placed = Add(tokens, places)
    state0 = LayerNormalization(placed, first_scale, first_shift)
"""
_LAYER = """
    q{n} = {square}(state{n}, q_weights{n}, q_scales{n}, , , q_shift{n})
    k{n} = {square}(state{n}, k_weights{n}, k_scales{n}, , , k_shift{n})
    v{n} = {square}(state{n}, v_weights{n}, v_scales{n}, , , v_shift{n})
    heads{n} = com.microsoft.MultiHeadAttention<num_heads = {heads}>(q{n}, k{n}, v{n}, , , bias)
    o{n} = {square}(heads{n}, o_weights{n}, o_scales{n}, , , o_shift{n})
    attended{n} = {normalised}(o{n}, state{n}, attended_scale{n}, attended_shift{n})
    up{n} = {widening}(attended{n}, up_weights{n}, up_scales{n}, , , up_shift{n})
    active{n} = Gelu(up{n})
    down{n} = {narrowing}(active{n}, down_weights{n}, down_scales{n}, , , down_shift{n})
    state{next} = {normalised}(down{n}, attended{n}, last_scale{n}, last_shift{n})
"""
_PRODUCT = (
    "com.microsoft.MatMulNBits<K = {}, N = {}, bits = 8, block_size = {}, accuracy_level = 4>"
)
_DISTANCES = "encoder.relative_attention_bias.weight"
_LINEAR = {name: f"attention.attn.{name}" for name in "qkvo"}
_LINEAR |= {"up": "intermediate.dense", "down": "output.dense"}
_NORMS = {"attended": "attention.LayerNorm", "last": "output.LayerNorm"}

Weights = dict[str, NDArray[Any]]


class Mpnet(Embedder):
    FILES = ("model.safetensors",)

    @classmethod
    def files(cls, model: str, download: bool) -> tuple[str, str]:
        """The weights are looked into, so that a bad copy shows before any post needs it."""
        from safetensors import SafetensorError, safe_open

        tokenizer, weights = super().files(model, download)
        try:
            safe_open(weights, "numpy").get_slice(_DISTANCES)  # type: ignore[no-untyped-call]
        except (SafetensorError, OSError) as error:
            raise ModelUnavailableError(f"{weights} is not a whole copy of {MPNET}.") from error
        return tokenizer, weights

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One at a time, since the graph knows no padding."""
        return np.vstack([Embedder.embed(self, [text]) for text in texts])

    def _open(self, file: str, adapter: Path | None, options: Any) -> Any:
        from onnxruntime import InferenceSession

        assert adapter
        graph = cached(_graph_name(file, adapter), lambda: _graph(file, adapter))
        return InferenceSession(graph, options, providers=PROVIDERS)


def find_mpnet(model: str) -> str:
    """The copy inside `model`, if that is a folder with one, as on a machine with no network."""
    copy = Path(model).expanduser() / MPNET.partition("/")[2]
    return str(copy) if model and copy.is_dir() else MPNET


def is_built(model: str, adapter: Path) -> bool:
    """Whether it loads at once, with no download and no graph to make."""
    try:
        return is_cached(_graph_name(Mpnet.files(model, download=False)[1], adapter))
    except ModelUnavailableError:
        return False


def _graph_name(file: str, adapter: Path) -> str:
    return f"mpnet-{recipe_of(file, adapter, Path(__file__))}.onnx"


def _graph(file: str, adapter: Path) -> bytes:
    import onnx.parser
    from safetensors.numpy import load_file

    operators = {
        "square": _PRODUCT.format(_WIDTH, _WIDTH, _BLOCK),
        "widening": _PRODUCT.format(_WIDTH, 4 * _WIDTH, _BLOCK),
        "narrowing": _PRODUCT.format(4 * _WIDTH, _WIDTH, _BLOCK),
        "normalised": "com.microsoft.SkipLayerNormalization<epsilon = 1e-5>",
    }
    layers = (_LAYER.format(n=n, next=n + 1, heads=_HEADS, **operators) for n in range(_LAYERS))
    model = onnx.parser.parse_model(_START.format(layers=_LAYERS) + "".join(layers) + "}")
    for name, values in _weights(load_file(file), dict(np.load(adapter))).items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(values, name))
    return bytes(model.SerializeToString())


def _weights(published: Weights, adapter: Weights) -> Weights:
    """By their names in the graph."""
    by_distance = published[_DISTANCES][_distance_classes()]
    found = {
        "words": published["embeddings.word_embeddings.weight"].astype(np.float16),
        "positions": published["embeddings.position_embeddings.weight"][_FIRST_POSITION:],
        "first_scale": published["embeddings.LayerNorm.weight"],
        "first_shift": published["embeddings.LayerNorm.bias"],
        "distances": by_distance.transpose(2, 0, 1)[None],
    }
    for n in range(_LAYERS):
        for name, part in (_LINEAR | _NORMS).items():
            place = f"encoder.layer.{n}.{part}"
            weights = published[f"{place}.weight"]
            found[f"{name}_shift{n}"] = published[f"{place}.bias"]
            if name in _NORMS:
                found[f"{name}_scale{n}"] = weights
                continue
            down, up = (adapter[f"{place}.{it}"].astype(np.float32) for it in ("down", "up"))
            rounded = _in_eight_bits(weights + (down @ up).T)
            found[f"{name}_weights{n}"], found[f"{name}_scales{n}"] = rounded
    return found


def _in_eight_bits(weights: NDArray[np.float32]) -> tuple[NDArray[np.uint8], NDArray[np.float32]]:
    blocks = weights.reshape(len(weights), -1, _BLOCK)
    scales = np.abs(blocks).max(axis=2).clip(min=1e-9) / 127
    return (np.rint(blocks / scales[..., None]) + 128).astype(np.uint8), scales


def _distance_classes() -> NDArray[np.int64]:
    """For each pair of tokens. Sixteen classes each way: exact up to 8 apart, then by logarithm."""
    ahead = np.arange(MAX_TOKENS) - np.arange(MAX_TOKENS)[:, None]
    apart = np.abs(ahead)
    far = (2 + 2 * np.log2(apart.clip(min=8))).astype(np.int64).clip(max=15)
    return np.asarray(np.where(apart < 8, apart, far) + 16 * (ahead > 0))

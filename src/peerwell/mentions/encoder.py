"""MiniLM as tuned for mentions: the public model, plus shipped low-rank changes to its layers."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path

import numpy as np

from peerwell.arrays import Floats
from peerwell.errors import ModelUnavailableError
from peerwell.text.embeddings import Embedder

EMBEDDING_MODEL = "Xenova/all-MiniLM-L6-v2"
ADAPTER = Path(__file__).parent / "data" / "adapter.npz"


class TermEmbedder(Embedder):
    def __init__(self, adapter: Mapping[str, Floats]) -> None:
        self._adapter = adapter
        super().__init__(EMBEDDING_MODEL, download=True)

    def embed_term(self, text: str, spans: Sequence[tuple[int, int]]) -> Floats:
        """The text's vector, then its terms' in context, which tells the sense they are used in.

        Texts go one at a time: the quantised model's output depends on the rest of a batch.
        """
        encoded = self._tokenizer.encode(text)
        ids = np.array([encoded.ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        states = self._session.run(None, inputs)[0][0]
        inside = [any(a <= start < end <= b for a, b in spans) for start, end in encoded.offsets]
        means = states.mean(axis=0), (states[inside] if any(inside) else states).mean(axis=0)
        return np.concatenate([mean / np.linalg.norm(mean) for mean in means])

    def _graph(self, file: str) -> bytes:
        """Each linear layer's output gains input @ down @ up. The runtime sorts the new nodes."""
        import onnx
        from onnx.helper import make_node

        model = onnx.load(file)
        nodes = {node.name: node for node in model.graph.node}
        for name, weights in self._adapter.items():
            model.graph.initializer.append(onnx.numpy_helper.from_array(weights, name))
        for layer in (name.removesuffix(".up") for name in self._adapter if name.endswith(".up")):
            path = "/" + layer.replace(".", "/").replace("layer/", "layer.")
            source = nodes[f"{path}/MatMul_quant"].input[0].removesuffix("_quantized")
            biased = nodes[f"{path}/Add"]
            output, biased.output[0] = biased.output[0], f"{layer}.before"
            model.graph.node.extend(
                [
                    make_node("MatMul", [source, f"{layer}.down"], [f"{layer}.low"]),
                    make_node("MatMul", [f"{layer}.low", f"{layer}.up"], [f"{layer}.change"]),
                    make_node("Add", [f"{layer}.before", f"{layer}.change"], [output]),
                ]
            )
        return bytes(model.SerializeToString())


@cache
def embedder() -> TermEmbedder:
    try:
        return TermEmbedder(dict(np.load(ADAPTER)))
    except ModelUnavailableError as error:
        raise ModelUnavailableError(
            f"{error} The `accurate` detector needs it; `fast` needs no download."
        ) from error

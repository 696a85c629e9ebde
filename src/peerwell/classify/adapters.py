"""An ONNX model with low-rank changes to its layers, kept ready in the user's cache folder."""

import platform
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from peerwell.files import cached, digest

PROVIDERS = ["CPUExecutionProvider"]


def adapted_session(file: str, adapter: Path, options: Any) -> Any:
    """To adapt and optimise the graph takes ten times as long as to load the result."""
    from onnxruntime import GraphOptimizationLevel, InferenceSession

    recipe = recipe_of(file, adapter, Path(__file__))
    try:
        graph = cached(f"encoder-{recipe}.onnx", lambda: _optimised(_adapted(file, adapter)))
        options.graph_optimization_level = GraphOptimizationLevel.ORT_DISABLE_ALL
    except Exception:  # as on a full disk; the runtime has no error class of its own to catch
        graph = _adapted(file, adapter)
    return InferenceSession(graph, options, providers=PROVIDERS)


def recipe_of(file: str, adapter: Path, code: Path) -> str:
    """Stands for all that a graph is made from."""
    from onnxruntime import __version__

    status = Path(file).stat()
    origin = (file, status.st_size, status.st_mtime_ns, __version__, platform.machine())
    return digest(repr(origin).encode() + adapter.read_bytes() + code.read_bytes())


def _optimised(graph: bytes) -> bytes:
    from onnxruntime import GraphOptimizationLevel, InferenceSession, SessionOptions

    options = SessionOptions()
    # The next level is for convolutions, and would tie the file to one kind of processor.
    options.graph_optimization_level = GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    with tempfile.TemporaryDirectory() as folder:
        options.optimized_model_filepath = str(written := Path(folder, "model.onnx"))
        InferenceSession(graph, options, providers=PROVIDERS)
        return written.read_bytes()


def _adapted(file: str, path: Path) -> bytes:
    """Each linear layer's output gains input @ down @ up. The runtime sorts the new nodes."""
    import onnx
    from onnx.helper import make_node

    model, adapter = onnx.load(file), dict(np.load(path))
    nodes = {node.name: node for node in model.graph.node}
    for name, weights in adapter.items():
        model.graph.initializer.append(
            onnx.numpy_helper.from_array(weights.astype(np.float32), name)
        )
    for layer in (name.removesuffix(".up") for name in adapter if name.endswith(".up")):
        place = "/" + layer.replace(".", "/").replace("layer/", "layer.")
        source = nodes[f"{place}/MatMul_quant"].input[0].removesuffix("_quantized")
        biased = nodes[f"{place}/Add"]
        output, biased.output[0] = biased.output[0], f"{layer}.before"
        low = make_node("MatMul", [source, f"{layer}.down"], [f"{layer}.low"])
        change = make_node("MatMul", [f"{layer}.low", f"{layer}.up"], [f"{layer}.change"])
        added = make_node("Add", [f"{layer}.before", f"{layer}.change"], [output])
        model.graph.node.extend([low, change, added])
    return bytes(model.SerializeToString())

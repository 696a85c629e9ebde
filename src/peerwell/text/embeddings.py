"""Turns texts into unit vectors with a sentence model in ONNX form."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from peerwell.errors import ModelUnavailableError

# Both libraries read these when they are imported, which is why they are imported on use.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

_MODEL_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_MAX_TOKENS = 256
_BATCH_TOKENS = 1024  # larger batches fall out of the processor's cache and run slower


class Embedder:
    """A Hugging Face model or a folder, with tokenizer.json and an ONNX file. Mean-pooled."""

    def __init__(self, model: str, *, download: bool) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        self.model = model
        tokenizer_file = _find_file(model, ["tokenizer.json"], download)
        model_file = _find_file(model, _MODEL_FILES, download)
        options = onnxruntime.SessionOptions()
        # Spinning threads would take the cores from the web server between batches.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._tokenizer = Tokenizer.from_file(tokenizer_file)
            self._session = onnxruntime.InferenceSession(
                self._graph(model_file), options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # neither library has an error class of its own to catch
            raise ModelUnavailableError(f"The model {model} cannot be loaded: {error}") from error
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One row for each text, of which there must be at least one."""
        tokens = [self._tokenizer.encode(text).ids for text in texts]
        order = np.argsort([-len(ids) for ids in tokens], kind="stable")
        rows = np.vstack([self._run(batch) for batch in _batches([tokens[i] for i in order])])
        return rows[np.argsort(order)]

    def _graph(self, file: str) -> str | bytes:
        """What the runtime loads. A subclass may change the model first."""
        return file

    def _run(self, batch: list[list[int]]) -> NDArray[np.float32]:
        ids = np.zeros((len(batch), len(batch[0])), np.int64)
        mask = np.zeros_like(ids)
        for row, tokens in enumerate(batch):
            ids[row, : len(tokens)] = tokens
            mask[row, : len(tokens)] = 1
        offered = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        inputs = {wanted.name: offered[wanted.name] for wanted in self._session.get_inputs()}
        states = self._session.run(None, inputs)[0]
        pooled: NDArray[np.float32] = np.einsum("btd,bt->bd", states, mask.astype(np.float32))
        pooled /= np.linalg.norm(pooled, axis=1, keepdims=True).clip(min=1e-9)
        return pooled


def _batches(longest_first: list[list[int]]) -> Iterator[list[list[int]]]:
    start = 0
    while start < len(longest_first):
        size = max(1, _BATCH_TOKENS // max(1, len(longest_first[start])))
        yield longest_first[start : start + size]
        start += size


def _find_file(model: str, names: Sequence[str], download: bool) -> str:
    """The first of `names` that the model has. The network is the last resort."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        found = next((str(folder / name) for name in names if (folder / name).is_file()), None)
    else:
        found = _from_hub(model, names, offline=True)
        if found is None and download:
            found = _from_hub(model, names, offline=False)
    if found is None:
        raise ModelUnavailableError(
            f"The model {model} is not on this machine and could not be downloaded "
            f"(it needs {' or '.join(names)})."
        )
    return found


def _from_hub(model: str, names: Sequence[str], offline: bool) -> str | None:
    from huggingface_hub import hf_hub_download

    for name in names:
        try:
            return str(hf_hub_download(model, name, local_files_only=offline))
        except Exception:  # the hub client passes on its HTTP library's errors as they come
            continue
    return None

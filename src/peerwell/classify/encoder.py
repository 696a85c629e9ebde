"""Turns texts into unit vectors with a sentence model in ONNX form, perhaps with an adapter."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from peerwell.arrays import Floats, Ints
from peerwell.classify.adapters import PROVIDERS, adapted_session
from peerwell.errors import ModelUnavailableError

# Both libraries read these when they are imported, which is why they are imported on use.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"

MINILM = "Xenova/all-MiniLM-L6-v2"
_MINILM_SHA256 = "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"
MAX_TOKENS = 256
_BATCH_TOKENS = 1024  # larger batches fall out of the processor's cache and run slower


class Embedder:
    """A Hugging Face model or a folder, with tokenizer.json and an ONNX file. Mean-pooled.

    An `adapter` is a file of low-rank changes to MINILM's layers, from training/adapter.py.
    """

    FILES: Sequence[str] = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")

    def __init__(self, model: str, *, download: bool, adapter: Path | None = None) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        self.model = model
        tokenizer_file, model_file = self.files(model, download)
        options = onnxruntime.SessionOptions()
        # Spinning threads would take the cores from the web server between batches.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            self._tokenizer = Tokenizer.from_file(tokenizer_file)
            self._session = self._open(model_file, adapter, options)
        except Exception as error:  # neither library has an error class of its own to catch
            raise ModelUnavailableError(f"The model {model} cannot be loaded: {error}") from error
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)

    @classmethod
    def files(cls, model: str, download: bool) -> tuple[str, str]:
        """Of the tokenizer and the weights. Raises ModelUnavailableError if either is missing."""
        tokenizer = _find_file(model, ["tokenizer.json"], download)
        return tokenizer, _find_file(model, cls.FILES, download)

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """One row for each text, of which there must be at least one."""
        tokens = [self._encode(text).ids for text in texts]
        order = np.argsort([-len(ids) for ids in tokens], kind="stable")
        rows = np.vstack([self._run(batch) for batch in _batches([tokens[i] for i in order])])
        return rows[np.argsort(order)]

    def token_states(self, text: str) -> tuple[Floats, list[tuple[int, int]]]:
        """Each token's vector, and where it is in the text.

        Texts go one at a time: the quantised model's output depends on the rest of a batch.
        """
        encoded = self._encode(text)
        ids = np.array([encoded.ids], np.int64)
        return self._states(ids, np.ones_like(ids))[0], encoded.offsets

    def _open(self, file: str, adapter: Path | None, options: Any) -> Any:
        from onnxruntime import InferenceSession

        if adapter:
            return adapted_session(file, adapter, options)
        return InferenceSession(file, options, providers=PROVIDERS)

    def _encode(self, text: str) -> Any:
        return self._tokenizer.encode(text.encode(errors="replace").decode())  # no half emoji

    def _states(self, ids: Ints, mask: Ints) -> Floats:
        offered = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        inputs = {wanted.name: offered[wanted.name] for wanted in self._session.get_inputs()}
        return np.asarray(self._session.run(None, inputs)[0])

    def _run(self, batch: list[list[int]]) -> NDArray[np.float32]:
        ids = np.zeros((len(batch), len(batch[0])), np.int64)
        mask = np.zeros_like(ids)
        for row, tokens in enumerate(batch):
            ids[row, : len(tokens)] = tokens
            mask[row, : len(tokens)] = 1
        states = self._states(ids, mask)
        pooled: NDArray[np.float32] = np.einsum("btd,bt->bd", states, mask.astype(np.float32))
        pooled /= np.linalg.norm(pooled, axis=1, keepdims=True).clip(min=1e-9)
        return pooled


def find_minilm(model: str) -> str:
    """`model` if it is a folder with a copy of MINILM, as on a machine with no network."""
    file = Path(model).expanduser() / Embedder.FILES[0]
    copied = file.is_file() and hashlib.sha256(file.read_bytes()).hexdigest() == _MINILM_SHA256
    return model if copied else MINILM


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
        found = _in_cache(model, names) or _from_hub(model, names, offline=True)
        if found is None and download:
            found = _from_hub(model, names, offline=False)
    if found is None:
        raise ModelUnavailableError(
            f"The model {model} is not on this machine and could not be downloaded "
            f"(it needs {' or '.join(names)})."
        )
    return found


def _in_cache(model: str, names: Sequence[str]) -> str | None:
    """The first choice, by the cache's documented layout: the hub's client is slow to import."""
    from huggingface_hub.constants import HF_HUB_CACHE

    folder = Path(HF_HUB_CACHE, f"models--{model.replace('/', '--')}")
    with suppress(OSError, ValueError):
        file = folder / "snapshots" / (folder / "refs/main").read_text().strip() / names[0]
        return str(file) if file.is_file() else None
    return None


def _from_hub(model: str, names: Sequence[str], offline: bool) -> str | None:
    from huggingface_hub import hf_hub_download

    for name in names:
        try:
            return str(hf_hub_download(model, name, local_files_only=offline))
        except Exception:  # the hub client passes on its HTTP library's errors as they come
            continue
    return None

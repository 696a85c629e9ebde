"""Tunes an encoder to tell texts apart, as low-rank changes to its linear layers (LoRA)."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import ArrayLike, DTypeLike, NDArray
from peft import LoraConfig, get_peft_model
from torch.nn.functional import binary_cross_entropy_with_logits
from transformers import AutoModel, AutoTokenizer, get_linear_schedule_with_warmup

BASE = "sentence-transformers/all-MiniLM-L6-v2"  # what the served ONNX file was made from
SCALE = 2
LOGIT_SCALE = 8.0  # the pooled vectors have unit length

Spans = Sequence[tuple[int, int]]


@dataclass(frozen=True)
class Tuning:
    epochs: int
    rank: int = 8
    batch: int = 16
    rate: float = 2e-3
    dropout: float = 0.1
    precision: DTypeLike = np.float32  # of the saved matrices
    in_bfloat16: bool = False  # twice as fast, where the processor has it
    base: str = BASE


@dataclass(frozen=True)
class Tuned:
    model: torch.nn.Module
    head: NDArray[np.float32]  # from a pooled vector to the logits; the intercepts come last
    tuning: Tuning

    def logits(self, texts: Sequence[str], spans: Sequence[Spans] = ()) -> NDArray[np.float32]:
        return self.vectors(texts, spans) @ self.head[:-1] + self.head[-1]

    def vectors(self, texts: Sequence[str], spans: Sequence[Spans]) -> NDArray[np.float32]:
        tokenizer = AutoTokenizer.from_pretrained(self.tuning.base)
        found = np.zeros((len(texts), len(self.head) - 1), np.float32)
        model = self.model.eval()
        with torch.no_grad(), torch.autocast("cpu", torch.bfloat16, enabled=_halved(self.tuning)):
            for batch in _batches([len(ids) for ids in tokenizer(list(texts)).input_ids], 24, 0):
                chosen = [texts[row] for row in batch], [spans[row] for row in batch if spans]
                found[batch] = _pooled(model, tokenizer, *chosen).numpy()
        return found

    def save(self, path: Path) -> None:
        """For each linear layer, the `.down` and `.up` matrices whose product is added to it."""
        adapter = {}
        for name, layer in self.model.base_model.model.named_modules():
            if hasattr(layer, "lora_A"):
                adapter[f"{name}.down"] = layer.lora_A["default"].weight.detach().numpy().T
                adapter[f"{name}.up"] = SCALE * layer.lora_B["default"].weight.detach().numpy().T
        stored = {name: weights.astype(self.tuning.precision) for name, weights in adapter.items()}
        np.savez_compressed(path, allow_pickle=False, **stored)


def tune(
    texts: Sequence[str],
    targets: ArrayLike,
    tuning: Tuning,
    spans: Sequence[Spans] | None = None,
    start: NDArray[np.float32] | None = None,
    adapter: Path | None = None,
) -> Tuned:
    """`targets` have for each text a row of probabilities, with NaN for unknown.

    A text is read as the mean of its tokens, and with `spans` also of the tokens inside those.
    The head may `start` from given weights, and the encoder from a saved `adapter`.
    """
    tokenizer, losses = AutoTokenizer.from_pretrained(tuning.base), []
    pieces = tokenizer(list(texts)).input_ids if spans else map(str.split, texts)
    lengths = list(map(len, pieces))
    wanted = torch.tensor(targets)
    torch.manual_seed(0)
    model = _with_adapter(tuning)
    if adapter:
        _restore(model, adapter)
    head = torch.nn.Linear((2 if spans else 1) * model.config.hidden_size, wanted.shape[1])
    if start is not None:
        scaled = torch.tensor(start / LOGIT_SCALE, dtype=torch.float32)
        head.load_state_dict({"weight": scaled[:-1].T, "bias": scaled[-1]})
    tuned = [weights for weights in model.parameters() if weights.requires_grad]
    optimiser = torch.optim.AdamW([*tuned, *head.parameters()], tuning.rate)
    batches = [
        it for epoch in range(tuning.epochs) for it in _batches(lengths, tuning.batch, epoch)
    ]
    schedule = get_linear_schedule_with_warmup(optimiser, len(batches) // 15, len(batches))
    for batch in batches:
        marked = [spans[row] for row in batch] if spans else None
        with torch.autocast("cpu", torch.bfloat16, enabled=_halved(tuning)):
            pooled = _pooled(model, tokenizer, [texts[row] for row in batch], marked)
        loss = _loss(LOGIT_SCALE * head(pooled), wanted[batch])
        loss.backward()
        torch.nn.utils.clip_grad_norm_(tuned, 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
        losses.append(loss.item())
        if not len(losses) % 100:
            print(f"Step {len(losses)} of {len(batches)}: loss {np.mean(losses[-100:]):.3f}")
    weights = LOGIT_SCALE * torch.vstack([head.weight.T, head.bias])
    return Tuned(model, weights.detach().numpy(), tuning)


def _with_adapter(tuning: Tuning) -> torch.nn.Module:
    dropouts = dict.fromkeys(
        ("hidden_dropout_prob", "attention_probs_dropout_prob"), tuning.dropout
    )
    attention = "eager" if _halved(tuning) else "sdpa"  # the faster in each precision
    base = AutoModel.from_pretrained(
        tuning.base, add_pooling_layer=False, attn_implementation=attention, **dropouts
    )
    config = LoraConfig(r=tuning.rank, lora_alpha=tuning.rank * SCALE, target_modules="all-linear")
    model = get_peft_model(base, config).train()
    for layer in model.modules():
        if _halved(tuning) and hasattr(layer, "lora_A"):
            layer.base_layer.bfloat16()  # once, and not at every step
    return model


def _restore(model: torch.nn.Module, path: Path) -> None:
    with np.load(path) as saved, torch.no_grad():
        for name, layer in model.base_model.model.named_modules():
            if hasattr(layer, "lora_A"):
                layer.lora_A["default"].weight.copy_(torch.tensor(saved[f"{name}.down"].T))
                layer.lora_B["default"].weight.copy_(torch.tensor(saved[f"{name}.up"].T / SCALE))


def _halved(tuning: Tuning) -> bool:
    return tuning.in_bfloat16 and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _loss(logits: torch.Tensor, wanted: torch.Tensor) -> torch.Tensor:
    each = binary_cross_entropy_with_logits(logits, wanted.nan_to_num(), reduction="none")
    return (each * ~wanted.isnan()).sum(1).mean()


def _batches(lengths: Sequence[int], size: int, seed: int) -> list[list[int]]:
    """Texts of like length go together, which spares padding."""
    random = np.random.default_rng(seed)
    order = np.argsort([length + random.uniform(0, 4) for length in lengths])
    starts = random.permutation(np.arange(0, len(order), size))
    return [order[start : start + size].tolist() for start in starts]


def _pooled(
    model: torch.nn.Module, tokenizer: AutoTokenizer, texts: list[str], spans: list[Spans] | None
) -> torch.Tensor:
    encoded = tokenizer(
        texts, padding=True, truncation=True, return_offsets_mapping=True, return_tensors="pt"
    )
    places, masks = encoded.pop("offset_mapping").tolist(), [encoded["attention_mask"].bool()]
    if spans:
        inside = torch.tensor(
            [
                [any(a <= start < end <= b for a, b in marked) for start, end in offsets]
                for marked, offsets in zip(spans, places, strict=True)
            ]
        )
        masks.append(torch.where(inside.any(1, keepdim=True), inside, masks[0]))
    states = model(**encoded).last_hidden_state.float()
    sums = [(states * mask[..., None]).sum(1) for mask in masks]
    return torch.cat([torch.nn.functional.normalize(each) for each in sums], 1)

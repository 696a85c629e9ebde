"""Tunes MiniLM to tell classes of texts apart, as low-rank changes to its linear layers (LoRA)."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModel, AutoTokenizer, get_linear_schedule_with_warmup

BASE = "sentence-transformers/all-MiniLM-L6-v2"  # what the served ONNX file was made from
RANK, SCALE = 8, 2
BATCH = 16
RATE = 2e-3
LOGIT_SCALE = 8.0  # the pooled vectors have unit length

Spans = Sequence[tuple[int, int]]


def tune(
    path: Path,
    texts: Sequence[str],
    classes: Sequence[int],
    epochs: int,
    spans: Sequence[Spans] | None = None,
    lengths: Sequence[int] | None = None,
) -> None:
    """Saves, for each linear layer, the `.down` and `.up` matrices whose product is added to it.

    A text is read as the mean of its tokens, and with `spans` also of the tokens inside those.
    `lengths`, by default in words, decide which texts share a batch.
    """
    lengths = lengths or [len(text.split()) for text in texts]
    torch.manual_seed(0)
    layers = ["query", "key", "value", "dense"]
    config = LoraConfig(r=RANK, lora_alpha=RANK * SCALE, target_modules=layers)
    model = get_peft_model(AutoModel.from_pretrained(BASE, add_pooling_layer=False), config).train()
    head = torch.nn.Linear((2 if spans else 1) * model.config.hidden_size, max(classes) + 1)
    tuned = [weights for weights in model.parameters() if weights.requires_grad]
    optimiser = torch.optim.AdamW([*tuned, *head.parameters()], RATE)
    batches = [batch for epoch in range(epochs) for batch in _batches(lengths, epoch)]
    schedule = get_linear_schedule_with_warmup(optimiser, len(batches) // 15, len(batches))
    tokenizer, targets = AutoTokenizer.from_pretrained(BASE), torch.tensor(classes)
    for batch in batches:
        marked = [spans[row] for row in batch] if spans else None
        pooled = _pooled(model, tokenizer, [texts[row] for row in batch], marked)
        logits = LOGIT_SCALE * head(pooled)
        torch.nn.functional.cross_entropy(logits, targets[batch], label_smoothing=0.1).backward()
        torch.nn.utils.clip_grad_norm_(tuned, 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
    adapter = {}
    for name, layer in model.base_model.model.named_modules():
        if hasattr(layer, "lora_A"):
            adapter[f"{name}.down"] = layer.lora_A["default"].weight.detach().numpy().T
            adapter[f"{name}.up"] = SCALE * layer.lora_B["default"].weight.detach().numpy().T
    np.savez_compressed(path, allow_pickle=False, **adapter)


def _batches(lengths: Sequence[int], seed: int) -> list[list[int]]:
    """Texts of like length go together, which spares padding."""
    random = np.random.default_rng(seed)
    order = np.argsort([length + random.uniform(0, 4) for length in lengths])
    starts = random.permutation(np.arange(0, len(order), BATCH))
    return [order[start : start + BATCH].tolist() for start in starts]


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
    states = model(**encoded).last_hidden_state
    sums = [(states * mask[..., None]).sum(1) for mask in masks]
    return torch.cat([torch.nn.functional.normalize(each) for each in sums], 1)

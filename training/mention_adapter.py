"""Tunes MiniLM for the accurate detector, as low-rank changes to its linear layers (LoRA)."""

from collections.abc import Sequence

import numpy as np
import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModel, AutoTokenizer, get_linear_schedule_with_warmup

from peerwell.arrays import Floats
from peerwell.mentions.passages import Passage, spoken

BASE = "sentence-transformers/all-MiniLM-L6-v2"  # what the served ONNX file was made from
RANK, SCALE = 8, 2
BATCH = 16
RATE = 2e-3
LOGIT_SCALE = 8.0  # the pooled vectors have unit length


def tune(passages: Sequence[Passage], classes: Sequence[int], epochs: int) -> dict[str, Floats]:
    """For each linear layer, the `.down` and `.up` matrices whose product is added to it."""
    torch.manual_seed(0)
    layers = ["query", "key", "value", "dense"]
    config = LoraConfig(r=RANK, lora_alpha=RANK * SCALE, target_modules=layers)
    model = get_peft_model(AutoModel.from_pretrained(BASE, add_pooling_layer=False), config).train()
    head = torch.nn.Linear(2 * model.config.hidden_size, max(classes) + 1)
    tuned = [weights for weights in model.parameters() if weights.requires_grad]
    optimiser = torch.optim.AdamW([*tuned, *head.parameters()], RATE)
    batches = [batch for epoch in range(epochs) for batch in _batches(passages, epoch)]
    schedule = get_linear_schedule_with_warmup(optimiser, len(batches) // 15, len(batches))
    tokenizer, targets = AutoTokenizer.from_pretrained(BASE), torch.tensor(classes)
    for batch in batches:
        logits = LOGIT_SCALE * head(_pooled(model, tokenizer, [passages[row] for row in batch]))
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
    return adapter


def _batches(passages: Sequence[Passage], seed: int) -> list[list[int]]:
    """Passages of like length go together, which spares padding."""
    random = np.random.default_rng(seed)
    order = np.argsort([len(passage) + random.uniform(0, 4) for passage in passages])
    starts = random.permutation(np.arange(0, len(order), BATCH))
    return [order[start : start + BATCH].tolist() for start in starts]


def _pooled(
    model: torch.nn.Module, tokenizer: AutoTokenizer, passages: Sequence[Passage]
) -> torch.Tensor:
    """As `TermEmbedder.embed_term` pools them."""
    texts, spans = zip(*map(spoken, passages), strict=True)
    encoded = tokenizer(list(texts), padding=True, return_offsets_mapping=True, return_tensors="pt")
    inside = torch.tensor(
        [
            [any(a <= start < end <= b for a, b in terms) for start, end in offsets]
            for terms, offsets in zip(spans, encoded.pop("offset_mapping").tolist(), strict=True)
        ]
    )
    everywhere = encoded["attention_mask"].bool()
    states = model(**encoded).last_hidden_state
    masks = everywhere, torch.where(inside.any(1, keepdim=True), inside, everywhere)
    sums = [(states * mask[..., None]).sum(1) for mask in masks]
    return torch.cat([torch.nn.functional.normalize(each) for each in sums], 1)

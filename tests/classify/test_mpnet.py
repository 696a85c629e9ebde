import shutil
from pathlib import Path

import numpy as np
import pytest

from peerwell.classify.mpnet import MPNET, Mpnet, find_mpnet
from peerwell.errors import ModelUnavailableError
from peerwell.safety.harms import careful_judge


def test_it_reads_the_order_of_words_and_not_the_other_texts(embedding_model):
    teacher, head = careful_judge().teacher, careful_judge().teacher_head
    texts = [
        "Stop your insulin, never mind the doctor.",
        "Never stop your insulin, mind the doctor.",
    ]
    together = teacher.embed([*texts, "word " * 1000])
    assert np.array_equal(together[:1], teacher.embed(texts[:1]))
    harmful, sound = together[:2] @ head[:-1, 2] + head[-1, 2]
    assert harmful > 0 > sound


def test_a_folder_may_hold_a_copy_and_a_cut_one_is_refused_at_once(embedding_model, tmp_path):
    assert find_mpnet(str(tmp_path)) == find_mpnet("") == MPNET
    (copy := tmp_path / "all-mpnet-base-v2").mkdir()
    assert find_mpnet(str(tmp_path)) == str(copy)
    tokenizer, weights = Mpnet.files(MPNET, download=False)
    shutil.copy(tokenizer, copy)
    with Path(weights).open("rb") as whole:
        (copy / "model.safetensors").write_bytes(whole.read(1_000_000))
    with pytest.raises(ModelUnavailableError, match="not a whole copy"):
        Mpnet.files(str(copy), download=False)

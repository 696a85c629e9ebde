"""`peerwell.detect_mentions`: the detector's call, with a Series in and a frame out."""

from collections.abc import Iterable
from functools import wraps
from typing import Any

from peerwell.frames import Rows, as_texts
from peerwell.mentions import detection
from peerwell.mentions.detection import Mention


@wraps(detection.detect_mentions, assigned=["__doc__"])
def detect_mentions(texts: Iterable[str], *model: Any, **options: Any) -> Rows[Mention]:
    if hasattr(texts, "to_list") or hasattr(texts, "columns"):  # a Series, or a frame to refuse
        texts = as_texts(texts)
    return Rows(detection.detect_mentions(texts, *model, **options), Mention)

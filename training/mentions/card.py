"""Measures the shipped detectors on examples that they did not learn from."""

from pathlib import Path

import numpy as np

from peerwell.mentions.detection import RECIPES, load_detector
from peerwell.mentions.features import describe
from peerwell.mentions.lexicon import Lexicon
from peerwell.stats.metrics import bootstrap
from training.mentions import examples, teacher


def build(data: Path, work: Path) -> None:
    for recipe in RECIPES:
        print(recipe)
        detector = load_detector(recipe)
        for name, held in teacher.validation(data).items():
            rows = describe(recipe, [each.passage for each in held])
            teacher.report(name, held, detector.personal.log_odds(rows))
        for name, held in held_out().items():
            texts, issues = [each.passage.text for each in held], list(map(issue_of, held))
            found = [mention.subject for mention in detector.detect(texts, issues)]
            right = np.equal(found, [each.kind if each.personal else None for each in held])
            share = bootstrap(np.mean, right, resamples=1000)
            print(f"  {name}: right subject {share} of {len(held)}")


def held_out() -> dict[str, list[examples.Example]]:
    held = examples.read_held_out()
    return {
        "drugs": [each for each in held if each.passage.drug],
        "conditions beside other issues": [each for each in held if not each.passage.drug],
    }


def issue_of(example: examples.Example) -> str:
    text, spans, _ = example.passage
    term = text[slice(*spans[0])]
    return next((match.issue for match in Lexicon.shipped().find(term)), term)

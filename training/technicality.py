"""Fits the eight coefficients of `peerwell.technicality`, and measures them out of sample.

usage: python -m training.technicality MEDREADME.jsonl
"""

import json
import sys
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares
from scipy.special import expit

from peerwell.arrays import Floats
from peerwell.text.technicality import sentence_features

FOLDS = 5


def fit(features: Floats, ratings: Floats) -> Floats:
    start = np.zeros(features.shape[1])
    return np.asarray(least_squares(lambda w: expit(features @ w) - ratings, start).x)


def main(path: str) -> None:
    rows = [json.loads(line) for line in Path(path).read_bytes().splitlines()]
    described = [(sentence_features(row["text"]), row["technicality"]) for row in rows]
    features = np.array([(1, *found) for found, _ in described if found])
    ratings = np.array([rating for found, rating in described if found])
    predicted = np.empty(len(ratings))
    # Folds are unbroken runs, since neighbouring sentences come from one article.
    for fold in np.array_split(np.arange(len(ratings)), FOLDS):
        weights = fit(np.delete(features, fold, axis=0), np.delete(ratings, fold))
        predicted[fold] = expit(features[fold] @ weights)
    print(f"held-out correlation {np.corrcoef(predicted, ratings)[0, 1]:.3f}")
    print("intercept, then weights:", *fit(features, ratings).round(3))


if __name__ == "__main__":
    main(sys.argv[1])

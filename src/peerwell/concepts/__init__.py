"""Conditions, symptoms and drugs: their names, and where a text uses them."""

from peerwell.concepts.sources import credit
from peerwell.concepts.vocabulary import KINDS, Concept, Entry, Vocabulary, find_concepts

__all__ = ["KINDS", "Concept", "Entry", "Vocabulary", "credit", "find_concepts"]

"""Topic models, on sparse matrices of word counts."""

from peerwell.topics.alignment import MIXED, matched_start
from peerwell.topics.diatm import DiaTm, DiaTmConfig, fit_diatm
from peerwell.topics.lda import Lda, LdaConfig, fit_lda, sample_lda
from peerwell.topics.taulda import TauLda, TauLdaConfig, fit_taulda

__all__ = [
    "MIXED",
    "DiaTm",
    "DiaTmConfig",
    "Lda",
    "LdaConfig",
    "TauLda",
    "TauLdaConfig",
    "fit_diatm",
    "fit_lda",
    "fit_taulda",
    "matched_start",
    "sample_lda",
]

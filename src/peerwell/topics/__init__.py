"""Topic models, on sparse matrices of word counts."""

from peerwell.topics.lda import Lda, LdaConfig, fit_lda

__all__ = ["Lda", "LdaConfig", "fit_lda"]

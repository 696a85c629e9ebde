"""Topic-adapted LDA, tauLDA (Crain 2012, section 3.4), by variational EM.

Unlike diaTM, a text has its own dialect shares for each topic, and one label from 0 (lay) to 1
(technical). The label responds to omega . ybar, where ybar holds the share of the text's tokens
that are technical and on each topic: with normal noise (LR), with Laplace noise (LAD), or by
cosine (CR). The objective is diaTM's plus the response's bound. CR is no density and has none.
With one dialect, every token counts towards ybar, and this is supervised LDA.
Departures: ybar keeps its topic index; LAD weighs by inverse residuals; CR's omega is the
least-squares one, rescaled; and the start is given (see `matched_start`).
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.sparse import csr_array

from peerwell.arrays import Floats
from peerwell.errors import InputError
from peerwell.topics import variational as v

_FIRST_VARIANCE, _LEAST_VARIANCE, _LEAST_RESIDUAL = 0.1, 0.001, 0.02
_RIDGE = 1e-3  # holds omega at 1 for a topic that has no technical tokens


@dataclass(frozen=True)
class TauLdaConfig:
    response: Literal["lr", "lad", "cr"] = "lr"
    prior: float = 0.1
    dialect_prior: float = 0.5
    smoothing: float = 0.01
    rounds: int = 30
    tolerance: float = 1e-4

    def __post_init__(self) -> None:
        if self.response not in ("lr", "lad", "cr"):
            raise InputError(f"tauLDA's response is lr, lad or cr, not {self.response!r}.")
        if min(self.prior, self.dialect_prior, self.smoothing, self.rounds) <= 0:
            raise InputError("tauLDA needs priors, smoothing and rounds above zero.")


@dataclass(frozen=True)
class TauLda:
    beta: Floats  # (words, dialects, topics)
    alpha: Floats  # (topics,)
    lam: Floats  # (dialects,)
    omega: Floats  # (topics,)
    trace: tuple[float, ...]
    converged: bool

    def posterior(self, counts: csr_array) -> v.Posterior:
        return v.infer(counts, self.beta, self.alpha, self.lam, by_topic=True)

    def predict(self, counts: csr_array) -> Floats:
        """Each text's label, or 0 for one with no words."""
        return np.clip(_technical_shares(self.posterior(counts)) @ self.omega, 0, 1)


def fit_taulda(counts: csr_array, labels: Floats, start: Floats, config: TauLdaConfig) -> TauLda:
    """`start` is the first beta: lay then technical, or one dialect for supervised LDA."""
    counts, labels = v.checked_counts(counts), np.asarray(labels, float)
    if labels.shape != counts.shape[:1] or not ((labels >= 0) & (labels <= 1)).all():
        raise InputError("tauLDA needs a label for each text, from 0 (lay) to 1 (technical).")
    worded = counts.sum(axis=1) > 0
    counts, labels, beta = counts[worded], labels[worded], np.array(start, order="C")
    alpha = np.full(beta.shape[2], float(config.prior))
    lam = np.full(beta.shape[1], float(config.dialect_prior))
    omega: Floats = np.ones(beta.shape[2])
    texts = _LabelledTexts(counts, labels, v.infer(counts, beta, alpha, lam, by_topic=True))
    noise = _Noise(config.response, np.full(len(labels), _FIRST_VARIANCE))
    trace: list[float] = []
    while len(trace) < config.rounds and not v.has_converged(trace, config.tolerance):
        fit, found, scatter = texts.e_step(beta, alpha, lam, omega, noise)
        gamma, eta, _ = texts.posterior
        fit -= v.divergence(gamma, alpha) + v.divergence(np.hstack(list(eta)).T, lam)
        fit += config.smoothing * np.log(beta).sum() + noise.bound(texts.errors(omega))
        trace.append(float(fit))
        beta = v.normalised(found + config.smoothing)
        omega = _fitted_omega(_technical_shares(texts.posterior), labels, scatter, noise)
        noise = _Noise(config.response, texts.errors(omega))
    return TauLda(beta, alpha, lam, omega, tuple(trace), v.has_converged(trace, config.tolerance))


class _Noise:
    """The response's scale, fitted to each text's expected squared error."""

    def __init__(self, response: str, errors: Floats) -> None:
        self.response = response
        if response == "lad":  # |x| <= x^2 / 2c + c / 2, so it acts as a variance for each text
            self._widths = np.maximum(np.sqrt(errors), _LEAST_RESIDUAL)
            self._scale = float(np.mean(errors / self._widths + self._widths)) / 2
        else:
            self._widths = np.ones(len(errors))
            self._scale = max(float(errors.mean()), _LEAST_VARIANCE)
        self.variances = self._scale * self._widths

    def bound(self, errors: Floats) -> float:
        if self.response == "cr":
            return 0.0
        if self.response == "lad":
            constant = self._widths / (2 * self._scale) + np.log(2 * self._scale)
        else:
            constant = np.log(2 * np.pi * self._scale) / 2
        return -float((errors / (2 * self.variances) + constant).sum())


class _LabelledTexts:
    """The training texts, with what one round's E step leaves for the next."""

    def __init__(self, counts: csr_array, labels: Floats, posterior: v.Posterior) -> None:
        self.posterior, self._labels = posterior, labels
        self._starts, self._words = v.token_lists(counts)
        self._pulls = np.repeat(labels, np.diff(self._starts))
        self._spreads = np.zeros(len(labels))

    def e_step(
        self, beta: Floats, alpha: Floats, lam: Floats, omega: Floats, noise: _Noise
    ) -> tuple[float, Floats, Floats]:
        from peerwell.topics.kernels import labelled_sweep

        def work(first: int, last: int) -> tuple[float, Floats, Floats]:
            found, scatter = np.zeros(beta.shape), np.zeros((len(omega), len(omega)))
            fit = labelled_sweep(
                first, last, self._starts, self._words, beta, alpha, lam, *self.posterior, found,
                self._labels, noise.variances, omega, noise.response == "cr",
                self._pulls, self._spreads, scatter, v.STEPS_A_ROUND - 1,
            )  # fmt: skip
            return fit, found, scatter

        fit, found, scatter = map(sum, zip(*v.in_threads(work, self._starts), strict=True))
        return float(fit), np.asarray(found), np.asarray(scatter)

    def errors(self, omega: Floats) -> Floats:
        residuals = self._labels - _technical_shares(self.posterior) @ omega
        errors: Floats = residuals**2 + np.maximum(self._spreads, 0)
        return errors


def _technical_shares(posterior: v.Posterior) -> Floats:
    sizes = posterior.tokens.sum(axis=(1, 2))
    shares: Floats = posterior.tokens[:, -1] / np.maximum(sizes, 1e-9)[:, None]
    return shares


def _fitted_omega(shares: Floats, labels: Floats, scatter: Floats, noise: _Noise) -> Floats:
    weighted = shares.T / noise.variances
    moments = weighted @ shares + _RIDGE * np.eye(len(scatter))
    if noise.response != "cr":
        return np.linalg.solve(moments + scatter, weighted @ labels + _RIDGE)
    omega = np.linalg.solve(moments, weighted @ labels + _RIDGE)
    return omega * float(np.linalg.norm(labels) / np.linalg.norm(shares @ omega))

"""Scale a linear model's evidence, so that held-out pairs are as sure as they claim to be."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np
from scipy.special import log_softmax

from bias_audit.analyzers.learners.linear_model import Fit
from bias_audit.data.arrays import Floats, Integers
from bias_audit.data.folds import Folds

_SCALES = np.append(0.01, np.geomspace(1 / 16, 32, 46)).astype(np.float32)
_SHARES_OF_STRONG = (0.25, 0.5, 0.75, 1.0)
_EVIDENCE_FOR_STRONG = 6.0  # the log likelihood that mixing in the strong evidence must gain
_MOST_PAIRS = 20_000


class _Choice(NamedTuple):
    log_likelihood: float
    weights: tuple[float, float]  # of the evidence, and of the strong evidence


def calibrated_odds(fit: Fit, labels: Integers, folds: Folds) -> Floats:
    """Each label's log odds for each pair.

    One scale suits a corpus with many faint cues. Where one word tells and the rest are noise, it
    would shrink that word along with the noise, so strong features may get a scale of their own.
    """
    pairs = np.flatnonzero(folds.may_teach & (folds.scored_by >= 0))
    pairs = pairs[:: len(pairs) // _MOST_PAIRS + 1]
    if len(pairs) == 0:
        return fit.log_priors + fit.evidence
    # The model has no intercept but the weights of common features, and cubing distorts those.
    centred = fit.strong_evidence - fit.strong_evidence[pairs].mean(axis=0)
    priors, plain, strong = (x[pairs].T.copy() for x in (fit.log_priors, fit.evidence, centred))
    gold = labels[pairs], np.arange(len(pairs))
    to_like_spread = float(plain.std() / max(strong.std(), 1e-12))

    def best_with(share: float) -> _Choice:
        mix = 1 - share, share * to_like_spread
        evidence = mix[0] * plain + mix[1] * strong

        def fit_at(step: int) -> float:
            fitted = log_softmax(priors + _SCALES[step] * evidence, axis=0)[gold].sum(dtype=float)
            # Where the pairs say nothing, this slight penalty keeps the scale at 1.
            return float(fitted - 0.1 * np.log(_SCALES[step]) ** 2)

        # The fit has one peak, so it is at the first step after which the fit falls.
        peak = bisect_left(range(len(_SCALES) - 1), True, key=lambda i: fit_at(i + 1) <= fit_at(i))
        return _Choice(fit_at(peak), (_SCALES[peak] * mix[0], _SCALES[peak] * mix[1]))

    choice, rival = best_with(0.0), max(map(best_with, _SHARES_OF_STRONG))
    if rival.log_likelihood > choice.log_likelihood + _EVIDENCE_FOR_STRONG:
        choice = rival
    return fit.log_priors + choice.weights[0] * fit.evidence + choice.weights[1] * centred

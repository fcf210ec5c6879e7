"""What the shortcuts say about each pair, in the form that the methods of mending work on."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import log_softmax, softmax

from bias_audit.analyzers.rules import Rules
from bias_audit.analyzers.shortcut import CategoryShortcut
from bias_audit.analyzers.shortcuts.embedded import Embedded
from bias_audit.data.arrays import Flags, Floats, Integers

_PAIRS_TO_FIT = 50_000


@dataclass(frozen=True, eq=False)
class Features:
    rules: Rules
    scores: Mapping[str, Floats]  # each label's probability, by rules that never saw the pair

    @property
    def labels(self) -> Integers:
        return self.rules.corpus.label_ids

    @property
    def label_count(self) -> int:
        return len(self.rules.corpus.label_names)

    def categories(self) -> dict[str, csr_array]:
        """A column for each of a shortcut's categories, or else for each label that it predicts."""
        return {
            name: _one_hot(
                each.categories
                if isinstance(each, CategoryShortcut)
                else self.scores[name].argmax(axis=1)
            )
            for name, each in self.rules.shortcuts.items()
        }

    def probabilities(self) -> dict[str, Floats]:
        """Of the shortcuts whose categories do not say it all."""
        shortcuts = self.rules.shortcuts.items()
        return {
            n: self.scores[n] for n, each in shortcuts if not isinstance(each, CategoryShortcut)
        }

    def indicators(self) -> list[csr_array]:
        """The many small features, such as words, of the shortcuts that have them."""
        found = (table for each in self.rules.shortcuts.values() for table in each.indicators())
        return list({id(table): table for table in found}.values())  # two may share a table

    def table(self, pool: Flags) -> Floats:
        """A dense row for each pair: its embedding, or else its categories and probabilities."""
        for each in self.rules.shortcuts.values():
            if isinstance(each, Embedded):
                vectors, rows = each.vectors(pool)
                return vectors[rows]
        categories = (each.toarray() for each in self.categories().values())
        return np.hstack([*categories, *self.probabilities().values()], dtype=np.float32)

    def joint_probabilities(self, pool: Flags) -> Floats:
        """Each label's, by a logistic regression on the rules' log probabilities in the pool."""
        from scipy.optimize import minimize

        pairs, logs = np.flatnonzero(pool), np.log(np.clip(list(self.scores.values()), 1e-6, 1))
        pairs = np.random.default_rng(0).permutation(pairs)[:_PAIRS_TO_FIT]
        inputs, gold = logs[:, pairs].astype(float), np.eye(self.label_count)[self.labels[pairs]]

        def odds(parameters: Floats, inputs: Floats) -> Floats:
            weights, intercepts = np.split(parameters, [len(inputs)])
            return np.einsum("s,snl->nl", weights, inputs) + intercepts

        def loss(parameters: Floats) -> tuple[float, Floats]:
            fitted = log_softmax(odds(parameters, inputs), axis=1)
            errors = np.exp(fitted) - gold
            slopes = np.append(np.einsum("snl,nl->s", inputs, errors), errors.sum(axis=0))
            return np.square(parameters).sum() / 2 - (fitted * gold).sum(), slopes + parameters

        start = np.zeros(len(logs) + self.label_count)
        return softmax(odds(minimize(loss, start, jac=True, method="L-BFGS-B").x, logs), axis=1)


def _one_hot(categories: Integers) -> csr_array:
    starts = np.arange(len(categories) + 1, dtype=np.int32)
    return csr_array((np.ones(len(categories), bool), categories.astype(np.int32), starts))

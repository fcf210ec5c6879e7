"""Which pairs a model may get wrong together, and what that does to an accuracy's interval."""

from collections.abc import Sequence

import numpy as np

from bias_audit.analyzers.sharing import sharing_in
from bias_audit.core import stats
from bias_audit.data.arrays import Flags, Integers, combined_ids
from bias_audit.data.corpus import Corpus, per_corpus
from bias_audit.probe.suites.generated import numbered, templates_in


@per_corpus
def clusters_of(corpus: Corpus) -> stats.Clusters:
    """The pairs of one template of a suite, or else those that share a sentence."""
    templates = templates_in(corpus)
    if templates is None:
        return sharing_in(corpus).clusters
    return stats.Clusters(templates, templates.max() + 1 + np.arange(len(corpus)))


def accuracy_on(corpus: Corpus, is_right: Flags, pairs: Integers | Flags) -> stats.Estimate | None:
    return next(iter(accuracies(corpus, is_right, [pairs])), None)


def accuracies(
    corpus: Corpus, is_right: Flags, groups: Sequence[Integers | Flags]
) -> list[stats.Estimate]:
    """Of groups that have no pair in common, without the empty ones."""
    # A template has pairs of several labels, and a model may get just one of those wrong.
    is_by_type = templates_in(corpus) is not None and len(groups) > 1
    strata = combined_ids(numbered(corpus, "type"), corpus.label_ids) if is_by_type else None
    shares = stats.clustered_shares(is_right, clusters_of(corpus), groups, strata)
    return [share for share in shares if share]

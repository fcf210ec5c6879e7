"""Learn each shortcut's rule on a training corpus, and score it on other corpora."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from bias_audit.analyzers.gain import Gain, gain_of
from bias_audit.analyzers.rules import Rules, labels_among
from bias_audit.analyzers.sharing import sharing_for_gains
from bias_audit.analyzers.shortcut import Shortcut
from bias_audit.data.arrays import Flags
from bias_audit.data.corpus import Corpus
from bias_audit.reporting import together
from bias_audit.reporting.summary import Ranked, Scored, Summary, labels_of_strongest, rank


def summarize_on(
    evals: Sequence[Corpus], training: Summary, shortcuts: Mapping[str, Shortcut]
) -> list[Summary]:
    """A summary of each evaluated corpus. `shortcuts` are those of the training corpus."""
    rules, sources = Rules.across([training.corpus, *evals], training.corpus, shortcuts)
    learnt = rules.learn((sources == 0).astype(float), sources > 0)
    taught = labels_among(rules.corpus, training.corpus)

    def scored(name: str, corpus: Corpus, pairs: Flags) -> Scored:
        return Scored(
            gain=partial(learnt[name].gain, pairs),
            coverage=float(learnt[name].applies[pairs].mean()),
            is_checked=shortcuts[name].is_checked and shortcuts[name].on(corpus).is_checked,
        )

    def joint_gain(ranked: Sequence[Ranked], pairs: Flags) -> Gain | None:
        if training.together is None or (labels := labels_of_strongest(ranked)) is None:
            return None
        held_out, gold = [each.held_out for each in shortcuts.values()], training.corpus.label_ids
        everyone = np.ones(len(gold), bool)
        weights = together.fit_weights(held_out, gold, training.together.labels, everyone)
        predicted = together.combined([e.scores for e in learnt.values()], weights, labels, pairs)
        remembered = [each.remembered for each in learnt.values() if each.remembered is not None]
        sharing = sharing_for_gains(rules.corpus, np.any(remembered, 0) if remembered else None)
        luck = max(each.measured.luck for each in ranked if each.measured)
        return gain_of(predicted, sharing.take(np.flatnonzero(pairs)), labels).with_luck(luck)

    summaries = []
    for number, corpus in enumerate(evals, 1):
        pairs, labels = sources == number, labels_among(rules.corpus, corpus)
        labels = labels._replace(
            measurable=labels.measurable & taught.measurable,
            common=labels.common & taught.common,
        )
        ranked = rank(
            {name: scored(name, corpus, pairs) for name in learnt}, labels, training.tolerance
        )
        joint = joint_gain(ranked, pairs)
        summaries.append(Summary(corpus, ranked, joint, labels, training.tolerance))
    return summaries

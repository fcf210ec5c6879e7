"""Do a model's errors go where the cues of its training corpus point?"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bias_audit.analyzers.cues import CueTable
from bias_audit.analyzers.selection import cues_by_shortcut
from bias_audit.analyzers.sharing import Sharing
from bias_audit.analyzers.shortcut import Shortcut
from bias_audit.core import stats
from bias_audit.data.arrays import Flags, Integers
from bias_audit.data.corpus import Corpus, Origin
from bias_audit.data.schemes import LabelScheme
from bias_audit.models.scales import on_scale
from bias_audit.probe.groups import accuracy_on, clusters_of

ENOUGH_PAIRS = 30  # with fewer, a small figure is undecided, and never absent


@dataclass(frozen=True)
class Cue:
    """A cue, as training has it and as the probed pairs have it."""

    name: str
    shortcut: str  # the one that it belongs to
    in_training: CueTable
    flags: Flags
    probed: Corpus
    scale: LabelScheme  # the labels of `in_training`

    @property
    def why_untestable(self) -> str | None:
        if self.flags.all() or not self.flags.any():
            return "every pair has it" if self.flags.any() else "no pair has it"
        return "it favours no label" if self.in_training.favoured is None else None


@dataclass(frozen=True)
class CueCheck:
    cue: Cue
    excess: stats.Excess
    predicted: Integers  # indices into the cue's scale, after which comes no answer

    @property
    def predicted_with_cue(self) -> Integers:
        size = len(self.cue.scale.labels)
        return np.bincount(self.predicted[self.cue.flags], minlength=size)[:size]

    @property
    def shares_with_cue(self) -> list[stats.Estimate | None]:
        """Each label's share of the answers to the pairs that have the cue."""
        size = len(self.cue.scale.labels)
        answers = Sharing(clusters_of(self.cue.probed), self.predicted, size)
        return answers.label_shares(self.cue.flags & (self.predicted < size))

    @property
    def favoured(self) -> str | None:
        table = self.cue.in_training
        return None if table.favoured is None else table.label_names[table.favoured]

    @property
    def rates(self) -> list[stats.Estimate | None]:
        """Of the favoured label, with the cue and without, whatever their mix of gold labels."""
        return self.excess.rates

    @property
    def exposed_pairs(self) -> int:
        return int(self.excess.is_exposed.sum())


@dataclass(frozen=True)
class ShortcutCheck:
    """All the cues of one shortcut together."""

    name: str
    sides: tuple[Flags, Flags]  # the pairs whose cues favour only their gold label, or only others
    accuracies: Sequence[stats.Estimate | None]  # on those two
    excess: stats.Excess
    exposed_pairs: int  # how many have a cue that favours a wrong label


def cue_scale(training: Corpus, scale: LabelScheme) -> LabelScheme:
    """A two-way training corpus cannot favour neutral over contradiction."""
    return scale.two_way() if training.scheme.is_two_way and scale.is_inference else scale


def find_cues(shortcuts: Mapping[str, Shortcut], probed: Corpus, scale: LabelScheme) -> list[Cue]:
    """`shortcuts` are those of the training corpus."""
    training = next(iter(shortcuts.values())).corpus
    scale = cue_scale(training, scale)
    relabelled = _relabelled(training, scale)
    return [
        Cue(name, shortcut, CueTable.of(relabelled, in_training), in_probed, probed, scale)
        for shortcut, cues in cues_by_shortcut(shortcuts, probed).items()
        for name, in_training, in_probed, *_ in cues
    ]


def _relabelled(corpus: Corpus, scale: LabelScheme) -> Corpus:
    if corpus.label_names == scale.labels:
        return corpus
    # As a part of itself, it shares the tokens that have been found already.
    whole = Origin(corpus, np.arange(len(corpus.sentences)), np.arange(len(corpus)))
    label_ids = on_scale(corpus.label_ids, corpus.label_names, scale)
    return replace(
        corpus, label_ids=label_ids, label_names=scale.labels, scheme=scale, origin=whole
    )


def check_cues(cues: Sequence[Cue], predicted: Integers, scale: LabelScheme) -> list[CueCheck]:
    """`predicted` are indices into the scale's labels, after which comes no answer."""
    return [_check(cue, on_scale(predicted, scale.labels, cue.scale)) for cue in cues]


def check_shortcuts(
    cues: Sequence[Cue], predicted: Integers, is_right: Flags, scale: LabelScheme
) -> list[ShortcutCheck]:
    checks = []
    for name in dict.fromkeys(cue.shortcut for cue in cues):
        own = [cue for cue in cues if cue.shortcut == name]
        probed, lures, gold = own[0].probed, _lures(own), _gold(own[0])
        to_gold = lures[np.arange(len(probed)), gold]
        sides = to_gold & (lures.sum(axis=1) == 1), ~to_gold & lures.any(axis=1)
        accuracies = [accuracy_on(probed, is_right, pairs) for pairs in sides]
        excess = _excess(own, on_scale(predicted, scale.labels, own[0].scale))
        exposed_pairs = int((lures.sum(axis=1) > to_gold).sum())
        checks.append(ShortcutCheck(name, sides, accuracies, excess, exposed_pairs))
    return checks


def _check(cue: Cue, predicted: Integers) -> CueCheck:
    return CueCheck(cue, _excess([cue], predicted), predicted)


def _excess(cues: Sequence[Cue], predicted: Integers) -> stats.Excess:
    """How much more often a wrong label is predicted where a cue favours it.

    Pairs are compared within each gold label, so that hard labels cannot pass for cues.
    """
    probed, labels = cues[0].probed, np.arange(len(cues[0].scale.labels))
    is_favoured = np.array([any(c.in_training.favoured == each for c in cues) for each in labels])
    pairs, wrong = np.nonzero(is_favoured & (labels != _gold(cues[0])[:, None]))
    shape = len(labels), len(probed.label_names)
    strata = np.ravel_multi_index((wrong, probed.label_ids[pairs]), shape)
    clusters = clusters_of(probed).take(pairs)
    return stats.Excess(predicted[pairs] == wrong, _lures(cues)[pairs, wrong], strata, clusters)


def _lures(cues: Sequence[Cue]) -> Flags:
    """For each pair and label, whether the pair has a cue that favours the label."""
    lures = np.zeros((len(cues[0].probed), len(cues[0].scale.labels)), bool)
    for cue in cues:
        if cue.in_training.favoured is not None:
            lures[:, cue.in_training.favoured] |= cue.flags
    return lures


def _gold(cue: Cue) -> Integers:
    return on_scale(cue.probed.label_ids, cue.probed.label_names, cue.scale)

"""Let the hypothesis mention one of the training corpus's give-aways, or an ordinary word.

Mentioning a word changes no label, so a model that moves was moved by the word itself.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from bias_audit.analyzers.learners.giveaways import Search, pair_ngrams, test_ngrams
from bias_audit.core import stats
from bias_audit.data.corpus import Corpus, per_corpus
from bias_audit.probe.edits.clauses import longer_hypothesis
from bias_audit.probe.edits.edit import Change, Material

MENTION = 'and "{}" is a word'

_GIVEAWAYS_FOR_EACH_LABEL = 4
_CONTROLS_FOR_EACH_GIVEAWAY = 10
_TRIALS_FOR_EACH_PAIR = 3  # with more labels than this, each label gets only some of the pairs


class Lure(NamedTuple):
    word: str
    controls: list[str]  # the words that favour no label and are nearest to it in frequency


def giveaways(material: Material) -> Iterator[Change]:
    assert material.training
    by_label, sample = lures_in(material.training), material.sample
    for turn, (label, lures) in enumerate(by_label.items()):
        for index, pair in material.pairs():
            if (index + turn) % len(by_label) >= _TRIALS_FOR_EACH_PAIR:
                continue
            # A word that the pair has already would also change its overlap.
            own = {*sample.tokens[sample.premise_ids[index]]}
            own.update(sample.tokens[sample.hypothesis_ids[index]])
            choices = [(w, c) for w, controls in lures for c in controls if own.isdisjoint((w, c))]
            if choices:
                clauses = map(MENTION.format, material.chooser.choice(choices))
                edited, control = (longer_hypothesis(pair, each, material) for each in clauses)
                yield Change(index, edited, control, label)


@per_corpus
def lures_in(training: Corpus) -> dict[str, list[Lure]]:
    """For each label that has any, its strongest give-away words."""
    search = Search(max_n=1)
    found = pair_ngrams(training, search)
    evidence = test_ngrams(training, found, search)
    words = np.array([found.words(column)[0] for column in range(len(evidence.pairs))], object)
    in_clause = MENTION.split()
    is_usable = np.array([word.isalpha() and word not in in_clause for word in words], bool)
    is_ordinary = is_usable & evidence.tested & (abs(evidence.z).max(axis=0) < stats.Z_95)
    ordinary = np.flatnonzero(is_ordinary)

    def lure(column: int) -> Lure:
        distances = abs(np.log(evidence.pairs[ordinary] / evidence.pairs[column]))
        nearest = ordinary[np.argsort(distances, kind="stable")[:_CONTROLS_FOR_EACH_GIVEAWAY]]
        return Lure(words[column], words[nearest].tolist())

    lures = {}
    for label, name in enumerate(training.label_names):
        favours = evidence.significant[label] & (evidence.z.argmax(axis=0) == label) & is_usable
        by_strength = np.argsort(-evidence.z[label], kind="stable")
        strongest = by_strength[favours[by_strength]][:_GIVEAWAYS_FOR_EACH_LABEL]
        if len(strongest) and len(ordinary):
            lures[name] = list(map(lure, strongest))
    return lures

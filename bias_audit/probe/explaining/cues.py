"""The cues that each explained pair has."""

from typing import NamedTuple

from bias_audit.analyzers.registry import SHORTCUTS
from bias_audit.analyzers.selection import probed_cues, shortcuts_of
from bias_audit.analyzers.shortcut import Options
from bias_audit.data.arrays import Flags
from bias_audit.data.corpus import Corpus
from bias_audit.data.unlabelled import has_labels

_SEEN_IN_ONE_PAIR = ("containment", "antonyms", "negation")
PAIRS_TO_LEARN_FROM = 100  # where high overlap begins, and which words give a label away


class Cues(NamedTuple):
    flags: dict[str, Flags]
    not_checked: list[str]  # shortcuts that cannot look at these pairs' language
    learnt_from: str | None  # the corpus's name; None if only the cues of one pair were looked for


def cues_in(explained: Corpus, corpus: Corpus, training: Corpus | None) -> Cues:
    """Those of the training corpus, or else of the corpus that the pairs are from."""
    can_learn = training is not None or (has_labels(corpus) and len(corpus) >= PAIRS_TO_LEARN_FROM)
    names = SHORTCUTS if can_learn else _SEEN_IN_ONE_PAIR
    source = training or corpus
    shortcuts = shortcuts_of(source, Options(), names=names)
    checked = {name: each for name, each in shortcuts.items() if each.is_checked}
    flags = {cue.name: cue.in_probed for cue in probed_cues(checked, explained)}
    not_checked = [name for name in shortcuts if name not in checked]
    return Cues(flags, not_checked, source.name if can_learn else None)

"""A user's own cue, as a shortcut like the built-in ones."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from bias_audit.analyzers.cues import CueTable
from bias_audit.analyzers.ranking import Subset, Tops, subsets
from bias_audit.analyzers.shortcut import CueShortcut, NumericShortcut
from bias_audit.core.errors import BiasAuditError
from bias_audit.data.arrays import Flags, Floats
from bias_audit.data.corpus import Corpus

CueLike = Callable[[str, str], Any] | Iterable[Any]


@dataclass(frozen=True, eq=False)
class OwnValues:
    """A cue's value for each pair of some corpora, and so of their parts and their joins."""

    name: str
    by_corpus: dict[Corpus, Floats] = field(default_factory=dict)

    def add(self, corpus: Corpus, cue: CueLike) -> None:
        self.by_corpus[corpus] = _numbers(cue, corpus, self.name)

    def of(self, corpus: Corpus) -> Floats:
        if corpus in self.by_corpus:
            return self.by_corpus[corpus]
        if corpus.origin:
            return self.of(corpus.origin.corpus)[corpus.origin.pairs]
        return np.concatenate([self.of(each) for each in corpus.members])

    @property
    def are_flags(self) -> bool:
        return all(np.isin(values, (0, 1)).all() for values in self.by_corpus.values())


@dataclass(frozen=True, eq=False, kw_only=True)
class OwnCue(CueShortcut):
    given: OwnValues

    def find(self) -> Flags:
        return self.given.of(self.corpus).astype(bool)


@dataclass(frozen=True, eq=False, kw_only=True)
class OwnNumber(NumericShortcut):
    given: OwnValues
    top: Tops = None

    def measure(self) -> Floats:
        return self.given.of(self.corpus)

    @property
    def upper_half(self) -> list[tuple[Subset, CueTable]]:
        """The tables of a yes-or-no cue, for the values from the median up."""
        is_high = self.values >= self.high_cut(0.5)
        chosen = subsets(self.corpus, self.top)
        return [(s, CueTable.of(self.corpus, is_high, s.members)) for s in chosen]


def own_shortcut(given: OwnValues, corpus: Corpus, top: Tops) -> OwnCue | OwnNumber:
    if given.are_flags:
        return OwnCue(corpus, top, given=given)
    return OwnNumber(corpus, given=given, top=top)


def _numbers(cue: CueLike, corpus: Corpus, name: str) -> Floats:
    """One for each pair, where True is 1."""
    if callable(cue):
        cue = _as_numbers(list(map(cue, corpus.premises, corpus.hypotheses)))
    elif not isinstance(cue, Iterable):
        raise _wrong_kind(name)
    values = np.asarray(_in_pair_order(cue, corpus, name) if hasattr(cue, "__len__") else list(cue))
    if values.ndim != 1:
        raise _wrong_kind(name)
    if len(values) == len(corpus.rows):
        values = values[corpus.rows.kept]
    elif len(values) != len(corpus):
        raise BiasAuditError(
            f"The cue '{name}' has {len(values):,} values, but {corpus.name} has "
            f"{len(corpus):,} pairs in {len(corpus.rows):,} rows. Give one for each pair or row."
        )
    is_numeric = values.dtype.kind in "biuf" or all(map(_is_number, values))
    if not is_numeric or not np.isfinite(values.astype(float)).all():
        raise _wrong_kind(name)
    return values.astype(float)


def _as_numbers(answers: list[Any]) -> list[Any]:
    """An answer such as a regex's match or a set counts as true or false.

    Text for every pair would be true throughout, so it is left as it is, to be refused. So is
    a measure that is missing for some pairs, which is not thereby 0.
    """
    is_measure = any(_is_number(answer) and answer not in (0, 1) for answer in answers)
    if is_measure or all(isinstance(answer, str) and answer for answer in answers):
        return answers
    return [answer if _is_number(answer) else bool(answer) for answer in answers]


def _is_number(value: object) -> bool:
    return isinstance(value, Real | np.bool_)


def _in_pair_order(cue: Any, corpus: Corpus, name: str) -> Any:
    """A Series goes by its index, as it would in pandas, where that is the corpus's own."""
    if not hasattr(cue, "reindex"):
        return cue
    index = corpus.pair_rows.frame_index()
    can_align = index is not None and index.is_unique and cue.index.is_unique
    if can_align and index.isin(cue.index).all():
        return cue.loc[index]
    own_orders = index, corpus.rows.frame_index()
    if not cue.index.is_monotonic_increasing and not any(map(cue.index.equals, own_orders)):
        raise BiasAuditError(
            f"The cue '{name}' is a Series whose index is neither in order nor that of "
            f"{corpus.name}, so its values cannot be matched with the pairs. If it was sorted or "
            "shuffled, put it back in the corpus's order; if it is in that order, pass list(cue)."
        )
    return cue


def _wrong_kind(name: str) -> BiasAuditError:
    return BiasAuditError(
        f"The cue '{name}' must give True or False, or else a finite number, for each pair."
    )

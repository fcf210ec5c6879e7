"""What a check is, and what it finds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from bias_audit.core import stats
from bias_audit.core.finding import Finding, above_zero
from bias_audit.probe.diagnosis import Diagnosis
from bias_audit.probe.evaluation import ModelScore
from bias_audit.probe.following import ENOUGH_PAIRS
from bias_audit.probe.groups import SMALL_EFFECT


@dataclass(frozen=True, eq=False, kw_only=True)
class Reliance(Finding):
    """How far a model has one habit. A model without it has a size of 0 or less."""

    size: stats.Estimate | None = None
    test: stats.Test | None = None
    tolerance: float = 100 * SMALL_EFFECT
    source: str = ""  # the check's name in the registry
    evidence: Any = None  # what a view needs to word it
    effect: stats.Effect | None = None  # the size pair by pair, so that models can be subtracted
    pairs: int = 0  # how many the size rests on
    looks: int = 1  # how many figures it is the largest of
    reason: str | None = None  # why it is not checked
    part_of: str | None = None  # the name of the finding that it is a detail of

    @classmethod
    def of(cls, name: str, effect: stats.Effect, **fields: Any) -> Self:
        """With the effect's own interval and test, unless `fields` has better ones."""
        size = fields.pop("size", None) or effect.estimate
        test = stats.bonferroni(fields.pop("test", None) or effect.test, fields.get("looks", 1))
        fields.setdefault("pairs", len(effect.errors))
        return cls(name=name, effect=effect, size=size, test=above_zero(test, size), **fields)

    @property
    def key(self) -> tuple[str, str]:
        return self.source, self.name

    @property
    def has_few_pairs(self) -> bool:
        return self.pairs < ENOUGH_PAIRS

    @property
    def rank(self) -> tuple[float, ...]:
        """Three errors in eight pairs put even the lower end above what thousands can show."""
        verdict, shown = super().rank
        return verdict, self.has_few_pairs, shown


@dataclass(frozen=True, eq=False)
class Check:
    """One way to look for habits, in the model whose answers to the corpus are `score`."""

    # These two fill in "For ..., the size is ...".
    subject: ClassVar[str]
    size: ClassVar[str]
    is_experiment: ClassVar[bool] = True  # or else it shows only association

    diagnosis: Diagnosis
    score: ModelScore
    peers: Sequence[str]  # a check that leaves out unanswered pairs leaves out theirs too

    def findings(self) -> Iterator[Reliance]:
        raise NotImplementedError

"""What the view of any shortcut has."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from bias_audit.analyzers import cue_tables
from bias_audit.analyzers.gain import Gain
from bias_audit.analyzers.shortcut import CategoryShortcut, NumericShortcut, Shortcut
from bias_audit.data.corpus import Corpus
from bias_audit.data.schemes import LabelScheme
from bias_audit.render.view import View

AnyShortcut = TypeVar("AnyShortcut", bound=Shortcut)


@dataclass(frozen=True, eq=False)
class ShortcutView(View, Generic[AnyShortcut]):
    name: str
    shortcut: AnyShortcut
    examples: int

    @property
    def corpus(self) -> Corpus:  # type: ignore[override]
        return self.shortcut.corpus

    @property
    def scheme(self) -> LabelScheme:
        return self.corpus.scheme

    @property
    def analysis(self) -> str:
        return self.name

    @property
    def title(self) -> str:
        return self.shortcut.title or self.name.replace("_", " ").capitalize()

    @property
    def summary_title(self) -> str:
        """What a report's summary calls it."""
        return self.title

    @property
    def why_not_checked(self) -> str:
        if self.shortcut.needs_words:
            return "the text is not divided into words"
        return "the built-in word lists are English"

    @abstractmethod
    def meaning(self, gain: Gain) -> str:
        """For a report that finds it present: what gives the label away.

        It cites no test, since the verdict rests on the gain's own.
        """

    def remedy(self) -> str:
        """What to do about it, in words that name no flag."""
        return "Add or sample pairs until it is as common under each label as under the others."

    def hint(self) -> str:
        """Which flag or command helps with the remedy, if one does."""
        return ""

    def methods(self, by: str | None) -> Any:
        from bias_audit.analyzers.methods import audit  # OLD

        return [audit(self, by)]

    def settings(self) -> dict[str, Any]:
        return {}

    def warnings(self) -> Sequence[str]:
        return self.shortcut.warnings

    def pair_columns(self) -> dict[str, Any]:
        return self.shortcut.pair_columns(self.name)


def strongest_category(
    shortcut: CategoryShortcut, havings: Sequence[str | None], gain: Gain
) -> str:
    """A sentence on the category that says most about the label.

    Each of `havings` completes "pairs with ..." for a category; None passes that category over.
    """
    counts = shortcut.counts
    candidates = [index for index, row in enumerate(counts) if havings[index] and row.any()]
    category, label = shortcut.strongest(candidates, gain.labels)
    name, having = shortcut.corpus.label_names[label], str(havings[category])
    return cue_tables.leaning(name, counts[category], counts.sum(axis=0), label, having)


def range_names(shortcut: NumericShortcut, form: str = "g") -> list[str]:
    ends = ((format(low, form), format(high, form)) for low, high in shortcut.ranges)
    return [low if low == high else f"{low} to {high}" for low, high in ends]

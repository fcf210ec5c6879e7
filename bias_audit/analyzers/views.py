"""What the view of any shortcut has: its tables, its advice and its methods sentences."""

import hashlib
from abc import abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Generic, Self, TypeVar

import numpy as np

from bias_audit.analyzers import methods
from bias_audit.analyzers.cue_tables import Gist
from bias_audit.analyzers.gain import Gain
from bias_audit.analyzers.shortcut import Shortcut
from bias_audit.core.errors import shortened
from bias_audit.core.work import cached_property
from bias_audit.data.arrays import Integers
from bias_audit.data.corpus import Corpus
from bias_audit.data.schemes import LabelScheme
from bias_audit.render import terms
from bias_audit.render.blocks import Block, Examples, Hint, Paragraph, Table
from bias_audit.render.examples import (
    SHOWN_CHARACTERS,
    ExamplePair,
    Phrases,
    example_pairs,
    examples_block,
)
from bias_audit.render.methods import joined, named
from bias_audit.render.numbers import count
from bias_audit.render.view import View

AnyShortcut = TypeVar("AnyShortcut", bound=Shortcut)

# What fits on one screen.
BRIEF_ROWS = 15
_BRIEF_CELL, _BRIEF_SENTENCE = 24, 150  # characters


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
    def premise(self) -> str:
        """As the task calls it: `the premise`, or `question 1`."""
        return self.scheme.the("premise")

    @property
    def hypothesis(self) -> str:
        return self.scheme.the("hypothesis")

    @property
    def analysis(self) -> str:
        return self.name

    @property
    def title(self) -> str:
        return self.shortcut.title or self.name.replace("_", " ").capitalize()

    def settings(self) -> dict[str, Any]:
        return {}

    def warnings(self) -> Sequence[str]:
        return self.shortcut.warnings

    def pair_columns(self) -> dict[str, Any]:
        return self.shortcut.pair_columns(self.name)

    # In a report.

    @property
    def summary_title(self) -> str:
        return self.title

    @property
    def why_not_checked(self) -> str:
        if self.shortcut.needs_words:
            return "the text is not divided into words"
        return "the built-in word lists are English"

    @abstractmethod
    def meaning(self, gain: Gain) -> str:
        """If it is present: what gives the label away. No test is cited, as the gain has one."""

    def remedy(self) -> str:
        """What the makers of a corpus can do about it, in words that name no flag."""
        return "Add pairs until it is as common under each label as under the others."

    def hint(self) -> str:
        """Which flag or command helps with the remedy, if one does."""
        return ""

    def own_settings(self) -> dict[str, Any]:
        """Those of its settings that name a user's own list or model."""
        return {}

    # In its own audit.

    @abstractmethod
    def verdict(self) -> str:
        """What its main table shows, in a sentence or two."""

    @abstractmethod
    def table(self) -> Table:
        """Its main table, with footnotes but no reading."""

    @abstractmethod
    def gist(self) -> Gist:
        """Its row in a table of parts."""

    def tables(self) -> list[Block]:
        """All that `details` shows, but for the examples."""
        table = self.table()
        return [replace(table, reading=self.verdict()) if table.rows else Paragraph(self.verdict())]

    def blocks(self) -> list[Block]:
        return [*self.tables(), self._examples_block(SHOWN_CHARACTERS)]

    def brief(self, parts: Mapping[str, Self]) -> list[Block]:
        table = self._table_of_parts(parts) if parts else self.table()
        has_room = not parts and len(table.rows) <= BRIEF_ROWS
        examples = [self._examples_block(_BRIEF_SENTENCE)] if has_room else []
        rest = "each part's tables" if parts else "every table"
        return [
            Paragraph(self._guarded_verdict()),
            table,
            *examples,
            Hint(f"{self.next_step()} --details shows {rest}."),
        ]

    def for_paper(self, parts: Mapping[str, Self]) -> list[Block]:
        verdict = Paragraph(f"We audited {named(self.corpus)}. {self._guarded_verdict()}")
        return [verdict, self._table_of_parts(parts) if parts else self.table()]

    def _guarded_verdict(self) -> str:
        if self.shortcut.is_checked:
            return self.verdict()
        return f"These figures may mean little, since {self.why_not_checked}. {self.verdict()}"

    @property
    def name_in_report(self) -> str:
        """A report has no `side`, so another shortcut may be the one that covers this audit."""
        return self.name

    def next_step(self) -> str:
        command = f"bias-audit report CORPUS --only {self.name_in_report}"
        return f"Next: `{command}` says whether enough is given away to matter."

    def _table_of_parts(self, parts: Mapping[str, Self]) -> Table:
        whole, gists = self.gist(), {name: part.gist() for name, part in parts.items()}
        ranked = sorted(gists, key=lambda name: gists[name].log10_pvalue)
        shown = self.part_names(parts)

        def row(name: str, pairs: int, gist: Gist) -> list[str]:
            name, *words = (shortened(each, _BRIEF_CELL) for each in (name, *gist.words.values()))
            return [name, count(pairs), *words, *gist.numbers.values()]

        rows = [row(shown[name], parts[name].size, gists[name]) for name in ranked[:BRIEF_ROWS]]
        left_out = len(ranked) - len(rows)
        return Table(
            f"{self.title}: each part, the clearest link with the label first",
            ["Part", "Pairs", *whole.words, *whole.numbers],
            [row("All parts", self.size, whole), *rows],
            f"The table leaves out {count(left_out, 'more part')}." if left_out else "",
            text_columns=(0, *range(2, 2 + len(whole.words))),
            footnotes=[whole.key, "No p is corrected for the number of parts.", terms.INTERVALS],
        )

    @property
    def size(self) -> int:
        """How many pairs its figures are about."""
        return len(self.split_corpus)

    # Its example pairs.

    @property
    def examples_caption(self) -> str:
        return "Examples"

    def shown_pairs(self) -> Integers:
        return np.empty(0, int)

    def marks(self, pair: int) -> tuple[Phrases, Phrases]:
        """The words to mark in an example's premise, and in its hypothesis."""
        return (), ()

    def about(self, pair: int) -> str:
        """What stands beside an example's label."""
        return ""

    def example_pairs(self) -> list[ExamplePair]:
        return example_pairs(self.split_corpus, self._shown)

    @cached_property
    def _shown(self) -> Integers:
        return self.shown_pairs() if self.examples else np.empty(0, int)

    def _examples_block(self, characters: int) -> Examples:
        caption, pairs = self.examples_caption, self._shown
        return examples_block(caption, self.split_corpus, pairs, self.marks, self.about, characters)

    # In the methods paragraph, where `@key` cites from `references.toml`.

    rule = ""  # a sentence on the rule behind its gain, unless `method` says it all
    reads_tokens = True
    gives_shares = True

    def method(self) -> str:
        """What the shortcut is, with the settings that it had."""
        return f'The shortcut "{self.title}" is an addition to bias-audit\'s own.'

    def method_among(self, names: Collection[str]) -> str:
        """The same in a paragraph on all these shortcuts, which need not say a thing twice."""
        return self.method()

    def statistics(self) -> Iterator[str]:
        """How its own tables were computed, beyond their tests of counts."""
        if tops := self.settings().get("top"):
            yield f"Cues were also counted within {highest_overlap(tops)}."

    def method_of_parts(self, by: str) -> str:
        return (
            f'The audit was repeated for each value of the column "{by}", with no correction for '
            "their number."
        )

    def methods(self, by: str | None) -> list[Iterator[str]]:
        return [methods.of_audit(self, by)]


AnyView = TypeVar("AnyView", bound=type[ShortcutView[Any]])

VIEWS: dict[type, type[ShortcutView[Any]]] = {}


def view_for(kind: type) -> Callable[[AnyView], AnyView]:
    """Make a class the view of this shortcut, and of its subclasses that have none."""

    def register(view: AnyView) -> AnyView:
        VIEWS[kind] = view
        return view

    return register


def own_lists(views: Iterable[ShortcutView[Any]]) -> dict[str, Any]:
    """For a signature: the encoder, and the word lists that are not the built-in ones."""
    return {name: value for view in views for name, value in view.own_settings().items()}


def digest(entries: Iterable[str]) -> str:
    """A short name for a user's list, which changes whenever the list does."""
    return "custom-" + hashlib.sha256("\n".join(sorted(entries)).encode()).hexdigest()[:8]


def highest_overlap(tops: Iterable[int]) -> str:
    sizes = joined(map(count, tops))
    return f"the {sizes} pairs with the highest word overlap (ties in the order of the file)"

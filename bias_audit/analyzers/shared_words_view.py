"""The views of the shortcuts that compare the two sentences' words."""

from typing import Any

import numpy as np

from bias_audit.analyzers import cue_tables
from bias_audit.analyzers.gain import Gain
from bias_audit.analyzers.shortcut_kinds import AnyNumber, BinsView
from bias_audit.analyzers.shortcuts.changes import Changes
from bias_audit.analyzers.shortcuts.shared_words import COMMON_SHARE, ContentWords, WordOrder
from bias_audit.analyzers.views import ShortcutView, range_names, strongest_category
from bias_audit.data.arrays import Integers
from bias_audit.data.schemes import SIDES
from bias_audit.render.blocks import Block, Paragraph
from bias_audit.render.charts import Chart
from bias_audit.render.examples import Phrases, example_records, examples_block, spread_over
from bias_audit.render.numbers import count


class ShareView(BinsView[AnyNumber]):
    """The share of some units of the hypothesis that are in the premise too."""

    units = ""

    @property
    def quantity(self) -> str:
        premise, hypothesis = map(self.scheme.the, SIDES)
        return f"how many {self.units} of {hypothesis} are in {premise}"

    def meaning(self, gain: Gain) -> str:
        opening = f"{self.quantity[0].upper()}{self.quantity[1:]} hints at the label."
        havings = [f"{share} of them there" for share in self.bin_names()]
        return f"{opening} {strongest_category(self.shortcut, havings, gain)}"

    def bin_names(self) -> list[str]:
        return range_names(self.shortcut, ".0%")


class ContentWordsView(ShareView[ContentWords]):
    units = "content words"

    def remedy(self) -> str:
        premise = self.scheme.the("premise")
        return f"Under every label, both reuse the words of {premise} and bring in new ones."

    def figures(self) -> dict[str, Any]:
        return {"common_words": list(self.shortcut.common_words)} | super().figures()

    def blocks(self) -> list[Block]:
        table, examples = super().blocks()
        common = ", ".join(self.shortcut.common_words) or "none"
        definition = (
            f"Content words are all but those in more than {COMMON_SHARE:.0%} of the sentences, "
            f"which are: {common}."
        )
        return [table, Paragraph(definition), examples]


class WordOrderView(ShareView[WordOrder]):
    units = "word pairs"

    def remedy(self) -> str:
        premise = self.scheme.the("premise")
        return f"Under every label, both copy phrases of {premise} and put its words in new orders."


class ChangesView(ShortcutView[Changes]):
    def meaning(self, gain: Gain) -> str:
        premise, hypothesis = map(self.scheme.the, SIDES)
        sentence = f"The words that {hypothesis} adds to {premise}, or drops, hint at the label."
        for (kind, word), table in self.shortcut.strongest.items():
            if (label := table.favoured) is not None and gain.labels[label]:
                name, having = table.label_names[label], f"'{word}' {kind}"
                leaning = cue_tables.leaning(name, table.with_cue, table.labels, label, having)
                return f"{sentence} {leaning}"
        return sentence

    def remedy(self) -> str:
        return "Under every label, make the same kinds of change and add about as many words."

    def figures(self) -> dict[str, Any]:
        return {
            "common_words": list(self.shortcut.common_words),
            "changes": [
                change._asdict() | cue_tables.word_row_json(table)
                for change, table in self.shortcut.strongest.items()
            ],
            "examples": example_records(self.corpus, self._shown_pairs()),
        }

    def blocks(self) -> list[Block]:
        if not self.shortcut.strongest:
            return [Paragraph("In no pair do the two sentences differ in their words.")]
        premise, hypothesis = map(self.scheme.the, SIDES)
        note = f"A word is added if only {hypothesis} has it, and dropped if only {premise} does."
        caption, new = "The changes that say most about the label", self.shortcut.new_content_words
        return [
            cue_tables.word_rows(caption, ["Change", "Word"], self.shortcut.strongest, note),
            examples_block(
                "Examples, with the words that differ marked",
                self.corpus,
                self._shown_pairs(),
                self._marks,
                lambda pair: count(new[pair], "new content word"),
            ),
        ]

    def records(self) -> list[dict[str, Any]]:
        changes = self.shortcut.strongest.items()
        return [
            row for each, table in changes for row in cue_tables.records(table, **each._asdict())
        ]

    def charts(self) -> list[Chart]:
        tables = {f"{word}, {kind}": t for (kind, word), t in self.shortcut.strongest.items()}
        return [cue_tables.chart(self.title, tables)] if tables else []

    def _shown_pairs(self) -> Integers:
        return spread_over(np.diff(self.shortcut.features.indptr) > 0, self.examples)

    def _marks(self, pair: int) -> tuple[Phrases, Phrases]:
        tokens = self.corpus.tokens
        premise, hypothesis = (set(tokens[self.corpus.side(side)[pair]]) for side in SIDES)
        words = [[word] for word in premise ^ hypothesis if tokens.is_word[tokens.index[word]]]
        return words, words

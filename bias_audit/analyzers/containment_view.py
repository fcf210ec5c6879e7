"""The view of containment."""

from typing import Any

from bias_audit.analyzers import cue_tables
from bias_audit.analyzers.gain import Gain
from bias_audit.analyzers.shortcuts.containment import Containment
from bias_audit.analyzers.views import ShortcutView, strongest_category
from bias_audit.data.arrays import Integers
from bias_audit.data.schemes import SIDES
from bias_audit.render.blocks import Block
from bias_audit.render.charts import Chart
from bias_audit.render.examples import Phrases, example_records, examples_block, spread_over

_IN_CHART = {"words": "All its words", "subsequence": "In one piece"}


class ContainmentView(ShortcutView[Containment]):
    def meaning(self, gain: Gain) -> str:
        premise, hypothesis = map(self.scheme.the, SIDES)
        opening = f"Whether {hypothesis} uses only words of {premise} hints at the label."
        scattered = f"{self._having('words')}, but not in one piece"
        havings = [None, scattered, self._having("subsequence")]
        return f"{opening} {strongest_category(self.shortcut, havings, gain)}"

    def remedy(self) -> str:
        if self.scheme.is_nli:
            return (
                "Add pairs whose hypothesis uses only the premise's words and does not follow "
                "from it, as in the HANS test set."
            )
        return f"Add pairs with {self._having('words')} under the other labels too."

    def figures(self) -> dict[str, Any]:
        return {
            "cues": {name: cue_tables.as_json(t) for name, t in self.shortcut.tables.items()},
            "examples": example_records(self.corpus, self._shown_pairs()),
        }

    def blocks(self) -> list[Block]:
        tables = [
            cue_tables.block(table, f"Pairs with {self._having(name)}", self._having(name))
            for name, table in self.shortcut.tables.items()
        ]
        premise, hypothesis = map(self.scheme.the, SIDES)
        definition = (
            f"The cue is that {hypothesis} has no word that {premise} lacks, whatever their order, "
            "case and punctuation."
        )
        caption = f"Examples with {self._having('words')}"
        return [
            *cue_tables.with_key(tables, definition),
            examples_block(caption, self.corpus, self._shown_pairs(), self._marks),
        ]

    def records(self) -> list[dict[str, Any]]:
        tables = self.shortcut.tables.items()
        return [record for name, table in tables for record in cue_tables.records(table, cue=name)]

    def charts(self) -> list[Chart]:
        title = f"{self.scheme.noun('hypothesis').capitalize()} inside {self.scheme.the('premise')}"
        tables = {_IN_CHART[name]: table for name, table in self.shortcut.tables.items()}
        return [cue_tables.chart(title, tables)]

    def _having(self, cue: str) -> str:
        premise, hypothesis = map(self.scheme.the, SIDES)
        if cue == "subsequence":
            return f"{hypothesis} in one piece inside {premise}"
        if hypothesis.startswith("the "):
            return f"every {self.scheme.noun('hypothesis')} word in {premise}"
        return f"every word of {hypothesis} in {premise}"

    def _shown_pairs(self) -> Integers:
        return spread_over(self.shortcut.cues["words"], self.examples)

    def _marks(self, pair: int) -> tuple[Phrases, Phrases]:
        tokens = self.corpus.tokens
        hypothesis = tokens[self.corpus.hypothesis_ids[pair]]
        words = [[word] for word in hypothesis if tokens.is_word[tokens.index[word]]]
        return words, words

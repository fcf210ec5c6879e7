"""The view of negation."""

from typing import Any

from bias_audit.analyzers import cue_tables
from bias_audit.analyzers.gain import Gain
from bias_audit.analyzers.shortcut_kinds import CueView
from bias_audit.analyzers.shortcuts.negation import Negation
from bias_audit.analyzers.word_lists import digest
from bias_audit.core.errors import listed
from bias_audit.render.blocks import Block
from bias_audit.render.examples import Phrases

_MOST_NAMED = 12


class NegationView(CueView[Negation]):
    @property
    def having(self) -> str:
        side = self.shortcut.side
        if side == "either":
            return "a negation"
        if side == "exactly-one":
            return "a negation on just one side"
        return f"a negation in {self.scheme.the(side)}"

    def definition(self) -> str:
        side = self.shortcut.side
        where = {"either": "either sentence", "exactly-one": "just one of the sentences"}.get(side)
        negations = listed(self.shortcut.in_sentence, most=_MOST_NAMED)
        return f"The cue is that {where or self.scheme.the(side)} has one of these: {negations}."

    def meaning(self, gain: Gain) -> str:
        return f"A negating word hints at the label. {super().meaning(gain)}"

    def remedy(self) -> str:
        remedy = "Add negated sentences under the other labels"
        if self.scheme.is_nli:
            return f"{remedy}, and ask writers not to contradict by adding 'not'."
        return f"{remedy}."

    def settings(self) -> dict[str, Any]:
        negation, ngrams = self.shortcut, list(self.shortcut.in_sentence)
        return {
            "ngrams": ngrams if negation.is_built_in else digest(ngrams),
            "side": negation.side,
            "paper": negation.paper,
        } | super().settings()

    def figures(self) -> dict[str, Any]:
        tables = self.shortcut.ngram_tables.items()
        return super().figures() | {
            "identical_pairs_left_out": self.shortcut.identical_pairs_left_out,
            "ngrams": [{"ngram": ngram} | cue_tables.word_row_json(t) for ngram, t in tables],
        }

    def detail_blocks(self) -> list[Block]:
        note = "A pair with several negations counts in each of their rows."
        if left_out := self.shortcut.identical_pairs_left_out:
            note += f" All tables leave out the {left_out:,} pairs of identical sentences."
        rows = {(ngram,): table for ngram, table in self.shortcut.ngram_tables.items()}
        return [cue_tables.word_rows("Each negation, among all pairs", ["Negation"], rows, note)]

    def marks(self, pair: int) -> tuple[Phrases, Phrases]:
        found = [ngram.lower().split() for ngram, cue in self.shortcut.ngrams.items() if cue[pair]]
        side = self.shortcut.side
        return () if side == "hypothesis" else found, () if side == "premise" else found

"""The view of antonyms."""

from typing import Any

import numpy as np

from bias_audit.analyzers import cue_tables
from bias_audit.analyzers.gain import Gain
from bias_audit.analyzers.shortcut_kinds import CueView
from bias_audit.analyzers.shortcuts.antonyms import Antonyms
from bias_audit.analyzers.word_lists import digest
from bias_audit.data.schemes import SIDES
from bias_audit.render.blocks import Block, Hint
from bias_audit.render.examples import Phrases
from bias_audit.render.numbers import percent


class AntonymsView(CueView[Antonyms]):
    having = "an antonym"

    def definition(self) -> str:
        premise, hypothesis = map(self.scheme.the, SIDES)
        source = "WordNet" if self.shortcut.rules.word_pairs is None else "the given word pairs"
        return (
            f"The cue is that {hypothesis} has the opposite of a word in {premise}, according to "
            f"{source}."
        )

    def meaning(self, gain: Gain) -> str:
        return f"An opposite hints at the label. {super().meaning(gain)}"

    def remedy(self) -> str:
        remedy = "Add pairs where an antonym goes with the other labels"
        return (
            f"{remedy}, and contradictions that need none." if self.scheme.is_nli else f"{remedy}."
        )

    def settings(self) -> dict[str, Any]:
        own = self.shortcut.rules.word_pairs
        words = "wordnet-3.0" if own is None else digest(",".join(sorted(pair)) for pair in own)
        return self.shortcut.rules._asdict() | {"word_pairs": words} | super().settings()

    def figures(self) -> dict[str, Any]:
        return super().figures() | {
            "antonym_also_in_premise": self.shortcut.also_in_premise,
            "word_pairs": [
                {"premise_word": word, "antonym": antonym} | cue_tables.word_row_json(table)
                for word, antonym, table in self.shortcut.commonest
            ],
        }

    def detail_blocks(self) -> list[Block]:
        antonyms, premise = self.shortcut, self.scheme.the("premise")
        rows = {(word, antonym): table for word, antonym, table in antonyms.commonest}
        headers = [f"In {self.scheme.the(side)}" for side in SIDES]
        note, hints = f"Antonyms that {premise} has too are left out.", []
        if not antonyms.rules.strict:
            repeated = antonyms.also_in_premise / max(antonyms.cue.sum(), 1)
            note = (
                f"In {percent(repeated)} of the pairs with an antonym, {premise} has both words, "
                'as in "a man and a woman".'
            )
            if repeated:
                hints.append(
                    Hint("`bias-audit antonyms --strict` counts such pairs as having none.")
                )
        return [cue_tables.word_rows("The commonest antonyms", headers, rows, note), *hints]

    def marks(self, pair: int) -> tuple[Phrases, Phrases]:
        matches = self.shortcut.matches
        found = [matches.words(entry) for entry in np.flatnonzero(matches.pairs == pair)]
        names = {antonym.lower() for _, antonym in found}
        inflected = {word for word, lemmas in matches.matched_as.items() if lemmas & names}
        return [word.split() for word, _ in found], [word.split() for word in names | inflected]

"""The view of give-away n-grams."""

from dataclasses import asdict, replace
from itertools import chain, zip_longest
from typing import Any

import numpy as np

from bias_audit.analyzers.gain import Gain
from bias_audit.analyzers.shortcuts.ngram_listing import Giveaway
from bias_audit.analyzers.shortcuts.ngrams import Ngrams
from bias_audit.analyzers.views import ShortcutView
from bias_audit.core.errors import listed
from bias_audit.core.stats import Test
from bias_audit.data.arrays import Integers
from bias_audit.render import terms
from bias_audit.render.blocks import Block, Paragraph, Table
from bias_audit.render.charts import Chart, Scatter
from bias_audit.render.examples import Phrases, example_records, examples_block
from bias_audit.render.numbers import count, flat, percent, pvalue, with_interval

_SHOWN_IF_NONE_IS_SIGNIFICANT = 3
_NAMED_IN_CHART = 15


class NgramsView(ShortcutView[Ngrams]):
    def meaning(self, gain: Gain) -> str:
        leaders, names = self._leaders(), self.corpus.label_names
        shown = listed(f"'{leaders[label].text}' ({names[label]})" for label in sorted(leaders))
        if not shown:
            return (
                "Single words and phrases point to a label, though none is significant by itself."
            )
        return f"Single words and phrases point to a label, such as {shown}."

    def remedy(self) -> str:
        return "Rewrite or drop the pairs with these phrases, or use them under other labels too."

    def hint(self) -> str:
        return "`--pairs FILE` lists the give-away n-grams of each pair."

    def settings(self) -> dict[str, Any]:
        return asdict(self.shortcut.search) | {"limit": self.shortcut.limit}

    def figures(self) -> dict[str, Any]:
        ngrams = self.shortcut
        return {
            "ngrams_tested": int(ngrams.evidence.tested.sum()),
            "ngrams_significant": int(ngrams.evidence.significant.any(axis=0).sum()),
            "coverage": ngrams.coverage,
            "coverage_of_listed": ngrams.coverage_of_listed,
            "ngrams": [
                self._record(giveaway) | {"folded": list(map(" ".join, giveaway.folded))}
                for giveaway in ngrams.listed
            ],
            "examples": example_records(self.corpus, self._shown_pairs()),
        }

    def records(self) -> list[dict[str, Any]]:
        return list(map(self._record, self.shortcut.listed))

    def record_columns(self) -> list[str]:
        counts = ["ngram", "label", "pairs", "with_label", *flat("label_given_ngram", None)]
        return [*counts, "z", "pmi", "log10_pvalue_holm", "significant"]

    def blocks(self) -> list[Block]:
        caption = "Examples with a give-away n-gram"
        of_labels = map(self._table, range(len(self.corpus.label_names)))
        tables = [table for table in of_labels if table.rows]
        if tables:
            tables[0] = replace(tables[0], reading=f"{tables[0].reading} {self._key()}")
        return [
            Paragraph(self._reading()),
            *tables,
            examples_block(caption, self.corpus, self._shown_pairs(), self._marks),
        ]

    def charts(self) -> list[Chart]:
        evidence = self.shortcut.evidence
        pairs = np.maximum(evidence.pairs, 1)
        shares, leaning = evidence.with_label / pairs, evidence.z.argmax(axis=0)
        points, lines = {}, {}
        for label, name in enumerate(self.corpus.label_names):
            shown = evidence.tested & (leaning == label)
            points[name] = pairs[shown], shares[label, shown]
            lines[name] = self.shortcut.significance_line(label)
        by_strength = sorted(self.shortcut.significant, key=lambda each: -evidence.z[each.cell])
        named = [(g.text, pairs[g.column], shares[g.cell]) for g in by_strength[:_NAMED_IN_CHART]]
        axes = "Pairs with the n-gram", "Share with the label it leans to"
        return [Scatter(self.title, *axes, points, lines, "about where p reaches 0.05", named)]

    def _record(self, giveaway: Giveaway) -> dict[str, Any]:
        evidence, cell = self.shortcut.evidence, giveaway.cell
        return {
            "ngram": giveaway.text,
            "label": self.corpus.label_names[giveaway.label],
            "pairs": len(giveaway.pairs),
            "with_label": int(evidence.with_label[cell]),
            **flat("label_given_ngram", self.shortcut.label_given_ngram(giveaway)),
            "z": float(evidence.z[cell]),
            "pmi": self.shortcut.pmi(giveaway),
            "log10_pvalue_holm": float(evidence.log10_pvalues[cell]),
            "significant": bool(evidence.significant[cell]),
        }

    def _table(self, label: int) -> Table:
        ngrams, evidence = self.shortcut, self.shortcut.evidence
        significant = [each for each in ngrams.significant if each.label == label]
        leaning = [each for each in ngrams.listed if each.label == label]
        rows = [
            [
                each.text,
                count(len(each.pairs)),
                count(evidence.with_label[each.cell]),
                with_interval(ngrams.label_given_ngram(each)),
                f"{evidence.z[each.cell]:.1f}",
                f"{ngrams.pmi(each):z.2f}",
                pvalue(Test("binomial", float(evidence.log10_pvalues[each.cell]))),
            ]
            for each in significant or leaning[:_SHOWN_IF_NONE_IS_SIGNIFICANT]
        ]
        name, share = self.corpus.label_names[label], percent(evidence.shares[label, 0])
        pmi = "Smoothed PMI" if ngrams.search.smoothing else "PMI"
        return Table(
            f"N-grams that point to {name}",
            ["N-gram", "Pairs", "With that label", "Share %", "z", pmi, "p, Holm"],
            rows,
            f"Each has a significantly larger share of {name} than the corpus, which has {share}."
            if significant
            else f"None has a significantly larger share of {name} than the corpus, which has "
            f"{share}. These come closest.",
        )

    def _key(self) -> str:
        key = (
            f"{terms.INTERVALS} z is the gap between the two shares in standard errors, and p is "
            "corrected for all the n-grams tested. PMI (pointwise mutual information) is the "
            "natural logarithm of the shares' ratio."
        )
        if smoothing := self.shortcut.search.smoothing:
            key += (
                f" It is smoothed by adding {smoothing:g} to the n-gram's count under each label, "
                "so a rare n-gram's PMI can be near or below 0 however large its share."
            )
        return key

    def _reading(self) -> str:
        ngrams, search = self.shortcut, self.shortcut.search
        where = self.scheme.the(search.sentence)
        if search.side == "new":
            where += f" and not in {self.scheme.the('premise')}"
        sizes = " to ".join(map(str, dict.fromkeys((search.min_n, search.max_n))))
        definition = (
            f"An n-gram here is a run of {sizes} {'word' if search.max_n == 1 else 'words'} in "
            f"{where}. It is tested if at least {count(search.min_count, 'pair')} have it."
        )
        tested = f"the {count(ngrams.evidence.tested.sum(), 'n-gram')} tested"
        if not ngrams.significant:
            return f"None of {tested} is shown to give a label away. {definition}"
        return (
            f"Of {tested}, {count(ngrams.evidence.significant.any(axis=0).sum())} give a label "
            f"away. They occur in {percent(ngrams.coverage)} of the pairs, and those listed here "
            f"in {percent(ngrams.coverage_of_listed)}. {definition}"
        )

    def _leaders(self) -> dict[int, Giveaway]:
        """The strongest significant n-gram of each label that has one."""
        return {each.label: each for each in reversed(self.shortcut.significant)}

    def _shown_pairs(self) -> Integers:
        """Pairs with each label's strongest n-gram, a label at a time."""
        labels = self.corpus.label_ids
        hits = (each.pairs[labels[each.pairs] == each.label] for each in self._leaders().values())
        in_turn = chain.from_iterable(zip_longest(*(each[: self.examples] for each in hits)))
        return np.array([pair for pair in in_turn if pair is not None][: self.examples], np.int64)

    def _marks(self, pair: int) -> tuple[Phrases, Phrases]:
        label, significant = self.corpus.label_ids[pair], self.shortcut.significant
        words = [each.words for each in significant if each.label == label and pair in each.pairs]
        return (words, ()) if self.shortcut.search.side == "premise" else ((), words)

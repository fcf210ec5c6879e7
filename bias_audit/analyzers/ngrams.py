"""Words and phrases that give a label away (Gururangan et al. 2018; Gardner et al. 2021)."""

import math
from dataclasses import asdict, dataclass
from functools import cached_property, partial
from itertools import chain, pairwise, zip_longest
from typing import Any

import numpy as np

from bias_audit import stats
from bias_audit.analyzers.common import audit
from bias_audit.analyzers.examples import Phrases, example_records, examples_block
from bias_audit.analyzers.gain import Shortcut, gain_of
from bias_audit.analyzers.giveaways import (
    SIDES,
    Evidence,
    Giveaway,
    Search,
    cross_validated_rule,
    pair_ngrams,
    strongest,
    weigh,
)
from bias_audit.analyzers.ngram_matrix import NgramMatrix
from bias_audit.corpus.arrays import Flags, Integers
from bias_audit.corpus.pairs import Corpus
from bias_audit.corpus.reading import CorpusLike
from bias_audit.errors import UsageError, listed, require_at_least, require_choice
from bias_audit.output.blocks import Block, Paragraph, Table
from bias_audit.output.charts import Chart, Scatter
from bias_audit.output.numbers import count, flat, percent, pvalue, with_interval
from bias_audit.results import Findings, Result

MAX_N = 6
_SHOWN_IF_NONE_IS_SIGNIFICANT = 3


def ngrams(
    corpus: CorpusLike | None = None,
    *,
    side: str = "hypothesis",
    min_n: int = 1,
    max_n: int | None = None,
    min_count: int = 5,
    smoothing: float = 100,
    limit: int = 15,
    by: str | None = None,
    examples: int = 3,
) -> Result:
    """List, for each label, up to `limit` n-grams that go with it more often than by chance.

    `side` is `hypothesis`, `premise`, or `new` (in the hypothesis and not in the premise). Phrases
    of `min_n` to `max_n` (2) tokens in at least `min_count` pairs are tested. `smoothing` is PMI's.
    """
    require_choice("--side", side, SIDES)
    max_n = max(min_n, 2) if max_n is None else max_n
    if not 1 <= min_n <= max_n <= MAX_N:
        raise UsageError(f"--min-n and --max-n must be in order, from 1 to {MAX_N}.")
    require_at_least("--min-count", min_count, 1)
    require_at_least("--smoothing", smoothing, 0)
    require_at_least("--limit", limit, 1)
    require_at_least("--examples", examples, 0)
    search = Search(side, min_n, max_n, min_count, float(smoothing))
    return audit(partial(analyze, search=search, limit=limit, examples=examples), corpus, by)


def analyze(
    corpus: Corpus, search: Search | None = None, limit: int = 15, examples: int = 3
) -> "Ngrams":
    search = search or Search()
    found = pair_ngrams(corpus, search)
    evidence = weigh(corpus, found, search)
    return Ngrams(
        corpus, search, found, evidence, strongest(corpus, found, evidence, limit), limit, examples
    )


@dataclass(frozen=True, eq=False)
class Ngrams(Findings):
    analysis = "ngrams"
    title = "Give-away n-grams"

    corpus: Corpus
    search: Search
    found: NgramMatrix
    evidence: Evidence
    giveaways: list[Giveaway]
    limit: int
    examples: int

    @cached_property
    def significant(self) -> list[Giveaway]:
        flags = self.evidence.significant
        return [each for each in self.giveaways if flags[each.label, each.column]]

    @cached_property
    def has_listed(self) -> Flags:
        flags = np.zeros(len(self.corpus), bool)
        for giveaway in self.significant:
            flags[giveaway.pairs] = True
        return flags

    @cached_property
    def has_significant(self) -> Flags:
        return self.found.matrix @ self.evidence.significant.any(axis=0) > 0

    def settings(self) -> dict[str, Any]:
        return asdict(self.search) | {"limit": self.limit}

    def figures(self) -> dict[str, Any]:
        return {
            "ngrams_tested": int(self.evidence.tested.sum()),
            "ngrams_significant": int(self.evidence.significant.any(axis=0).sum()),
            "coverage": float(self.has_significant.mean()),
            "coverage_of_listed": float(self.has_listed.mean()),
            "ngrams": [
                record | {"folded": list(map(" ".join, giveaway.folded))}
                for record, giveaway in zip(self.records(), self.giveaways, strict=True)
            ],
            "examples": example_records(self.corpus, self._shown_pairs()),
        }

    def records(self) -> list[dict[str, Any]]:
        return list(map(self._record, self.giveaways))

    def record_columns(self) -> list[str]:
        counts = ["ngram", "label", "pairs", "with_label", *flat("label_given_ngram", None)]
        return [*counts, "z", "pmi", "log10_pvalue_holm", "significant"]

    def blocks(self) -> list[Block]:
        caption = "Examples with a give-away n-gram"
        return [
            Paragraph(self._reading()),
            *map(self._table, range(len(self.corpus.label_names))),
            examples_block(caption, self.corpus, self._shown_pairs(), self._marks),
        ]

    def pair_columns(self) -> dict[str, Any]:
        """Every significant n-gram that points to the pair's own label, the strongest first."""
        matrix, labels = self.found.matrix.tocoo(), self.corpus.label_ids
        points = self.evidence.significant[labels[matrix.row], matrix.col]
        rows, columns = matrix.row[points], matrix.col[points]
        columns = columns[np.lexsort((-self.evidence.z[labels[rows], columns], rows))].tolist()
        texts = {column: " ".join(self.found.words(column)) for column in set(columns)}
        edges = np.searchsorted(rows, np.arange(len(labels) + 1)).tolist()
        return {
            "giveaway_ngrams": [
                "; ".join(texts[c] for c in columns[a:b]) for a, b in pairwise(edges)
            ]
        }

    def charts(self) -> list[Chart]:
        evidence, names = self.evidence, self.corpus.label_names
        pairs = np.maximum(evidence.pairs, 1)
        shares, leaning = evidence.with_label / pairs, evidence.z.argmax(axis=0)
        sizes = np.unique(
            np.geomspace(self.search.min_count, max(pairs.max(initial=1), 10), 40).astype(int)
        )
        level = stats.ALPHA / max(evidence.tested.sum() * len(names), 1)
        points, lines = {}, {}
        for label, name in enumerate(names):
            shown = evidence.tested & (leaning == label)
            points[name] = pairs[shown], shares[label, shown]
            needed = stats.successes_needed(sizes, evidence.shares[label, 0], level) / sizes
            lines[name] = sizes[needed <= 1], needed[needed <= 1]
        by_strength = sorted(
            self.significant, key=lambda each: -evidence.z[each.label, each.column]
        )
        named = [(g.text, pairs[g.column], shares[g.label, g.column]) for g in by_strength[:15]]
        axes = "Pairs with the n-gram", "Share with its favoured label"
        return [Scatter(self.title, *axes, points, lines, "significance line", named)]

    def shortcut(self) -> Shortcut:
        tested = self.evidence.tested.any() and np.count_nonzero(self.evidence.shares) > 1
        leaders = self._leaders()
        names = self.corpus.label_names
        shown = listed(f"'{leaders[label].text}' ({names[label]})" for label in sorted(leaders))
        return Shortcut(
            title=self.title,
            gain=gain_of(self.corpus, cross_validated_rule(self.corpus, self.found, self.search)),
            test=stats.Test("binomial", float(self.evidence.log10_pvalues.min()))
            if tested
            else None,
            coverage=float(self.has_significant.mean()),
            meaning=f"Single words and phrases point to a label, such as {shown or 'none here'}.",
            remedy="Rewrite or drop pairs with these phrases (--pairs lists them), or use the "
            "phrases under the other labels too.",
        )

    def _record(self, giveaway: Giveaway) -> dict[str, Any]:
        evidence, cell = self.evidence, (giveaway.label, giveaway.column)
        k, n, smoothing = int(evidence.with_label[cell]), len(giveaway.pairs), self.search.smoothing
        smoothed = (k + smoothing) / (n + smoothing * np.count_nonzero(evidence.shares))
        return {
            "ngram": giveaway.text,
            "label": self.corpus.label_names[giveaway.label],
            "pairs": n,
            "with_label": k,
            **flat("label_given_ngram", stats.proportion(k, n)),
            "z": float(evidence.z[cell]),
            "pmi": math.log(smoothed / evidence.shares[giveaway.label, 0]),
            "log10_pvalue_holm": float(evidence.log10_pvalues[cell]),
            "significant": bool(evidence.significant[cell]),
        }

    def _table(self, label: int) -> Table:
        records = [self._record(each) for each in self.giveaways if each.label == label]
        significant = [record for record in records if record["significant"]]
        rows = [
            [
                record["ngram"],
                count(record["pairs"]),
                count(record["with_label"]),
                with_interval(stats.proportion(record["with_label"], record["pairs"])),
                f"{record['z']:.1f}",
                f"{record['pmi']:.2f}",
                pvalue(stats.Test("binomial", record["log10_pvalue_holm"])),
            ]
            for record in significant or records[:_SHOWN_IF_NONE_IS_SIGNIFICANT]
        ]
        name, share = self.corpus.label_names[label], percent(self.evidence.shares[label, 0])
        return Table(
            f"Towards {name}",
            ["N-gram", "Pairs", "With label", "P(label | n-gram) %", "z", "PMI", "p, corrected"],
            rows,
            f"Each goes with {name} more often than its {share} of the corpus would explain."
            if significant
            else "These lean furthest, but no further than chance could take them.",
        )

    def _reading(self) -> str:
        where = {"new": "new in the hypothesis"}.get(self.search.side, f"in the {self.search.side}")
        tested = f"the {count(self.evidence.tested.sum(), 'n-gram')} tested {where}"
        if not self.significant:
            return f"None of {tested} gives a label away."
        return (
            f"Of {tested}, {count(self.evidence.significant.any(axis=0).sum())} give a label away. "
            f"They occur in {percent(self.has_significant.mean())} of the pairs, and those listed "
            f"here in {percent(self.has_listed.mean())}."
        )

    def _leaders(self) -> dict[int, Giveaway]:
        return {each.label: each for each in reversed(self.significant)}

    def _shown_pairs(self) -> Integers:
        """Pairs with each label's strongest n-gram, a label at a time."""
        labels = self.corpus.label_ids
        hits = (each.pairs[labels[each.pairs] == each.label] for each in self._leaders().values())
        in_turn = chain.from_iterable(zip_longest(*(each[: self.examples] for each in hits)))
        return np.array([pair for pair in in_turn if pair is not None][: self.examples], np.int64)

    def _marks(self, pair: int) -> tuple[Phrases, Phrases]:
        label = self.corpus.label_ids[pair]
        words = [
            each.words for each in self.significant if each.label == label and pair in each.pairs
        ]
        return (words, ()) if self.search.side == "premise" else ((), words)

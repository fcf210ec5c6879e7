"""The view of a corpus that was split: what each split got, and what they still share."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from bias_audit.core.stats import Estimate
from bias_audit.data.corpus import Corpus
from bias_audit.data.originals import original_rows
from bias_audit.data.unlabelled import UNLABELLED, has_labels
from bias_audit.leaks.records import counts_of
from bias_audit.leaks.splitting import BY_PREMISE, BY_PREMISE_AND_PAIR, BY_SENTENCE, Splits
from bias_audit.leaks.wording import counts_table
from bias_audit.render.blocks import Block, Hint, Paragraph, Table
from bias_audit.render.charts import Chart, Intervals
from bias_audit.render.numbers import count, percent
from bias_audit.render.view import View

if TYPE_CHECKING:
    import pandas as pd

_UNEVEN_SIZE, _UNEVEN_LABELS = 0.02, 0.05  # differences in share that are worth a warning
_NO_LABEL = "(no label)"


@dataclass(frozen=True, eq=False)
class SplitView(View):
    analysis = "split"
    title = "Split"

    splits: Splits
    seed: int
    paths: Mapping[str, Path]

    @property
    def corpus(self) -> Corpus:  # type: ignore[override]
        return self.splits.corpus

    def methods(self, by: str | None) -> Any:
        from bias_audit.leaks.wording import split

        return [split(self)]

    def settings(self) -> dict[str, Any]:
        sizes = [f"{name}={100 * share:g}" for name, share in self.splits.shares.items()]
        return {"sizes": sizes, "seed": self.seed}

    def warnings(self) -> Sequence[str]:
        return [*self._warnings_about_groups(), *self._warnings_about_shares()]

    def figures(self) -> dict[str, Any]:
        splits, sizes = self.splits, np.bincount(self.splits.groups)
        return {
            "splits": [self._split_json(name) for name in splits.parts],
            "dropped": {"near_duplicate": int(splits.is_dropped.sum())},
            "grouped_by": splits.grouped_by,
            "groups": len(sizes),
            "largest_group": int(sizes.max()),
            "pairs_in_large_groups": dict(splits.tied),
            "shared": [
                {"name": name, "against": other, **counts_of(matching)}
                for (name, other), matching in splits.shared.items()
            ],
        }

    def records(self) -> list[dict[str, Any]]:
        records = [self._split_json(name) for name in self.splits.parts]
        for record in records:
            record |= {f"label_{label}": n for label, n in record.pop("labels").items()}
        return records

    def pair_blocks(self) -> Iterator[pd.DataFrame]:
        names = np.array([*self.splits.shares, "dropped"], object)
        added = {"split": names[self.splits.split_ids], "group": self.splits.groups}
        return original_rows(self.corpus, self.corpus.files_and_rows() | added)

    def blocks(self) -> list[Block]:
        splits, sizes = self.splits, np.bincount(self.splits.groups)
        rows = [
            [
                name,
                count(len(part)),
                percent(self._share(part)),
                percent(splits.shares[name]),
                *map(percent, self._label_shares(part).values()),
            ]
            for name, part in splits.parts.items()
        ]
        labels = self._label_shares(self.corpus)
        rows.append(["the corpus", count(len(self.corpus)), "", "", *map(percent, labels.values())])
        apart = (
            "sentence" if splits.grouped_by == BY_SENTENCE else self.corpus.scheme.noun("premise")
        )
        summary = (
            f"The splits share no {apart} and no near-duplicate pair. Pairs that had to stay "
            f"together formed {count(len(sizes), 'group')}, of which the largest has "
            f"{count(sizes.max(), 'pair')}. "
            f"Of {count(len(self.corpus.rows), 'row')}, {count((~splits.is_dropped).sum())} were "
            f"used. Left out: {self._left_out() or 'none'}."
        )
        reading = "Share is the split's share of all pairs."
        if labels:
            reading += " Under each label is its share of the split."
        blocks: list[Block] = [
            Paragraph(summary),
            Table("The splits", ["Split", "Pairs", "Share", "Asked for", *labels], rows, reading),
        ]
        if splits.grouped_by != BY_SENTENCE:
            columns = {", found in ".join(names): each for names, each in splits.shared.items()}
            blocks.append(counts_table("What the splits still share", columns, self.corpus.scheme))
            blocks.append(Hint("`bias-audit leakage` says whether that matters."))
        return blocks

    def charts(self) -> list[Chart]:
        parts = self.splits.parts
        sizes = {"pairs": [Estimate(*[self._share(part)] * 3) for part in parts.values()]}
        labels = {
            label: [Estimate(*[self._label_shares(part)[label]] * 3) for part in parts.values()]
            for label in self._label_shares(self.corpus)
        }
        charts: list[Chart] = [
            Intervals("Size of each split", "Share of all pairs (%)", list(parts), sizes)
        ]
        if labels:
            charts.append(
                Intervals("Labels in each split", "Share of the split (%)", list(parts), labels)
            )
        return charts

    def _share(self, part: Corpus) -> float:
        return len(part) / sum(map(len, self.splits.parts.values()))

    def _label_shares(self, part: Corpus) -> dict[str, float]:
        shares = part.by_label(part.count_labels() / len(part)) if has_labels(part) else {}
        return {_NO_LABEL if label == UNLABELLED else label: own for label, own in shares.items()}

    def _split_json(self, name: str) -> dict[str, Any]:
        part = self.splits.parts[name]
        return {
            "name": name,
            "file": str(self.paths[name]) if self.paths else None,
            "pairs": len(part),
            "share": self._share(part),
            "share_asked_for": self.splits.shares[name],
            "labels": part.by_label(part.count_labels()) if has_labels(part) else {},
        }

    def _left_out(self) -> str:
        dropped = self.splits.is_dropped.sum()
        near = f"{count(dropped, 'near-duplicate')} of a pair in another split" if dropped else ""
        return ", ".join(filter(None, [self.corpus.rows.describe_skipped(), near]))

    def _warnings_about_groups(self) -> Iterator[str]:
        splits, premise = self.splits, self.corpus.scheme.the("premise")
        tied = {name: percent(pairs / len(self.corpus)) for name, pairs in splits.tied.items()}
        if splits.grouped_by == BY_SENTENCE:
            return
        yield (
            f"Shared sentences tie {tied[BY_SENTENCE]} of the pairs into groups that are too large "
            f"to divide fairly. So pairs stay together only if they share {premise} or are "
            "near-duplicates, and other sentences recur across the splits."
        )
        still = f"Near-duplicates still tie {tied[BY_PREMISE_AND_PAIR]} into such groups."
        if splits.grouped_by == BY_PREMISE:
            yield (
                f"{still} So those were grouped by {premise} alone, and "
                f"{count(splits.is_dropped.sum(), 'pair')} ({percent(splits.is_dropped.mean())}) "
                "were dropped, each from the larger of two splits that had near-duplicates. What "
                "is left of those splits may be unlike the corpus."
            )
        elif splits.tied[BY_PREMISE_AND_PAIR]:
            yield (
                f"{still} Each group was kept whole, so the smaller splits may lack a kind of "
                "pair, and are not a random sample of the corpus."
            )

    def _warnings_about_shares(self) -> Iterator[str]:
        whole = self._label_shares(self.corpus)
        for name, part in self.splits.parts.items():
            share, wanted = self._share(part), self.splits.shares[name]
            if abs(share - wanted) > min(_UNEVEN_SIZE, wanted / 4):
                yield f"{name} has {percent(share)} of the pairs, and not {percent(wanted)}."
            uneven = [
                f"{label} is {percent(own)} against {percent(whole[label])}"
                for label, own in self._label_shares(part).items()
                if abs(own - whole[label]) > _UNEVEN_LABELS or (own == 0 and label != _NO_LABEL)
            ]
            if uneven:
                yield f"The labels of {name} differ from the corpus's: {'; '.join(uneven)}."

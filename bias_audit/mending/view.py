"""The view of a mending: what was dropped, whether it worked, and what it cost."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from bias_audit.analyzers.rules import effective_size
from bias_audit.analyzers.views import own_lists
from bias_audit.data.corpus import Corpus
from bias_audit.data.originals import original_rows
from bias_audit.mending.outcome import KEPT, REASONS, Mending
from bias_audit.mending.proof_view import ProofView
from bias_audit.render import terms
from bias_audit.render.blocks import (
    Block,
    Heading,
    Note,
    Page,
    Paragraph,
    Section,
    Signature,
    Table,
)
from bias_audit.render.charts import Chart
from bias_audit.render.numbers import count, percent, with_interval
from bias_audit.render.view import View, describe, signature_of, warnings_of
from bias_audit.reporting.summary_view import SummaryView

if TYPE_CHECKING:
    import pandas as pd

_AUDITS = "The audit before and after"
_MEANINGS = {
    "duplicate": "repeats an earlier pair",
    "conflicting": "has a copy with another label",
    "leaked": "has a copy or a near-copy in the other corpus",
    "shortcut": "adds to a shortcut",
}


@dataclass(frozen=True, eq=False)
class MendingView(View):
    analysis = "mend"
    title = "Mending"

    mending: Mending
    before: SummaryView
    after: SummaryView | None

    @property
    def corpus(self) -> Corpus:  # type: ignore[override]
        return self.mending.corpus

    @property
    def proof(self) -> ProofView:
        """The proof that the verdict rests on: with several evaluated corpora, the worst."""
        return ProofView(self.mending, self.before, self.mending.proof)

    @property
    def proofs(self) -> list[ProofView]:
        return [ProofView(self.mending, self.before, each) for each in self.mending.proofs]

    @property
    def has_weights(self) -> bool:
        return self.mending.settings.weights

    def methods(self, by: str | None) -> Any:
        from bias_audit.mending.methods import mend  # OLD

        return mend(self)

    def settings(self) -> dict[str, Any]:
        settings, others = self.mending.settings, [each.name for each in self.other_corpora()]
        return {
            "method": settings.method,
            "weights": settings.weights or None,
            "only": list(self.mending.shortcuts),
            **own_lists(self.before.views.values()),
            "trained_on" if self.proof.is_of_test else "eval": others,
            "tolerance": f"{settings.tolerance:g}",
            "seed": settings.seed,
        }

    def other_corpora(self) -> Sequence[Corpus]:
        return [each.other for each in self.mending.proofs if each.other is not None]

    def warnings(self) -> Sequence[str]:
        of_shortcuts = (note for each in self.mending.shortcuts.values() for note in each.warnings)
        return [*self.before.warnings(), *of_shortcuts, *self.proof.warnings()]

    def figures(self) -> dict[str, Any]:
        mending, counts = self.mending, self._counts()
        weights = {"effective_sample_size": effective_size(mending.kept), "zero": counts}
        return {
            "verdict": mending.verdict,
            "kept": len(self.corpus) if self.has_weights else int(mending.kept.sum()),
            "dropped": dict.fromkeys(REASONS, 0) if self.has_weights else counts,
            "weights": weights if self.has_weights else None,
            "before": self.before.record(),
            "after": self.after and self.after.record(),
            "proof": self.proof.as_json(),
            "proofs": [each.as_json() for each in self.proofs],
            "lost": {
                "labels": {
                    name: {"before": int(before), "after": float(after)}
                    for name, before, after in self._labels()
                },
                "vocabulary": mending.vocabulary,
                "ngrams": [each._asdict() for each in mending.thinned],
            },
        }

    def records(self) -> list[dict[str, Any]]:
        return [record for each in self.proofs for record in each.records()]

    def charts(self) -> list[Chart]:
        return [each.chart() for each in self.proofs]

    def blocks(self) -> list[Block]:
        return [
            Paragraph(self._headline()),
            self._dropped(),
            *(each.table() for each in self.proofs),
            Heading(_AUDITS),
            self._audits(),
            Heading("What was lost"),
            *self._losses(),
        ]

    def page(self, parts: Mapping[str, Any], by: str | None) -> Page:
        return Page(
            title=self.title,
            subject=self.corpus.name,
            description=describe(self.corpus),
            notes=list(map(Note, warnings_of(self))),
            headline=self._headline(),
            summary=Section(
                "proof", "Proof", [each.table() for each in self.proofs], self.charts()
            ),
            advice=[],
            remarks=[],
            comparisons=[],
            sections=[
                Section("report", _AUDITS, [self._audits()], []),
                Section("lost", "What was lost", [self._dropped(), *self._losses()], []),
            ],
            footer=[Signature(signature_of(self))],
        )

    def pair_blocks(self) -> Iterator["pd.DataFrame"]:
        mending, reasons = self.mending, self.mending.reasons
        added = self.corpus.files_and_rows() | {
            "kept": (reasons == KEPT) | self.has_weights,
            "reason": np.array([*REASONS, ""], object)[reasons],
        }
        if self.has_weights:
            added["weight"] = mending.weights
        for name, column in zip(self.corpus.label_names, mending.probabilities.T, strict=True):
            added[f"shortcut_probability_{name}"] = column
        return original_rows(self.corpus, added)

    def _counts(self) -> dict[str, int]:
        counts = np.bincount(self.mending.reasons, minlength=KEPT)[:KEPT]
        return dict(zip(REASONS, counts.tolist(), strict=True))

    def _headline(self) -> str:
        mending, pairs = self.mending, count(len(self.corpus), "pair")
        if self.has_weights:
            size = count(round(effective_size(mending.kept)))
            done = (
                f"Weighted all {pairs}. The effective sample size is {size}: they are worth as "
                "much as that many unweighted pairs."
            )
        else:
            done = f"Kept {count(mending.kept.sum())} of {pairs} ({percent(mending.kept.mean())})."
        if not mending.had_shortcuts:
            done += " No shortcut was shown to matter, so nothing was done about shortcuts."
        return f"{done} {self.proof.conclusion()}"

    def _dropped(self) -> Table:
        rows = [[name, _MEANINGS[name], count(n)] for name, n in self._counts().items() if n]
        caption = "Pairs of weight 0" if self.has_weights else "Dropped pairs"
        return Table(caption, ["Reason", "The pair", "Pairs"], rows, text_columns=(0, 1))

    def _audits(self) -> Table:
        views = [self.before, *filter(None, [self.after])]
        gains = [{each.name: each.gain for each in view.summary.ranked} for view in views]
        rows = [
            [self.before.title(name), *(with_interval(own[name]) for own in gains)]
            for name in gains[0]
        ]
        sample = " 'After' is on a sample drawn by the weights." if self.has_weights else ""
        return Table(
            "Gain of each shortcut within the corpus, by cross-validation, points",
            ["Shortcut", *["Before", "After"][: len(views)]],
            rows,
            "This table is not the proof, because the mending used these very labels to choose "
            "the pairs. That can push a gain below 0 and hide a shortcut, so the interval of a "
            f"gain that is clearly below 0 also reaches as far above 0. {terms.INTERVALS}{sample}",
        )

    def _labels(self) -> Iterator[tuple[str, Any, Any]]:
        mending, corpus = self.mending, self.corpus
        kept = mending.weights if self.has_weights else mending.kept
        after = np.bincount(corpus.label_ids, kept, len(corpus.label_names))
        return zip(corpus.label_names, corpus.count_labels(), after, strict=True)

    def _losses(self) -> list[Block]:
        mending = self.mending

        def shown(left: float) -> str:
            """A mean weight, or the share of the pairs that were kept."""
            return f"{left:.2f}" if self.has_weights else percent(left)

        labels = [
            [name, count(before), count(round(after)), shown(after / before)]
            for name, before, after in self._labels()
        ]
        scale = 1 / max(mending.kept.mean(), 1e-30) if self.has_weights else 1
        kept, share = (
            ("Total weight", "Mean weight") if self.has_weights else ("Kept", "Share kept")
        )
        ngrams = [
            [f"'{each.ngram}'", count(each.pairs), shown(scale * each.kept_share)]
            for each in mending.thinned
        ]
        original, mended, random_subset = map(count, mending.vocabulary.values())
        words = (
            f"Of {original} distinct words, {mended} are left. A random subset of the same size "
            f"has {random_subset}."
        )
        caption = f"Words and phrases of {self.corpus.scheme.the('hypothesis')} that lost the most"
        return [
            Table("Pairs by label", ["Label", "Pairs", kept, share], labels),
            *([] if self.has_weights else [Paragraph(words)]),
            Table(caption, ["N-gram", "Pairs", share], ngrams),
        ]

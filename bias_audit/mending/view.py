"""The view of a mending: whether it worked, what was dropped, and what that cost."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np

from bias_audit.analyzers.plain_views import view_of
from bias_audit.analyzers.shortcut import Shortcut
from bias_audit.analyzers.views import own_lists
from bias_audit.core.errors import listed
from bias_audit.core.work import cached_property
from bias_audit.data.corpus import Corpus
from bias_audit.data.originals import OriginalRows
from bias_audit.mending import methods
from bias_audit.mending.features import OVERLAPS
from bias_audit.mending.outcome import (
    KEPT,
    REASONS,
    SMALLEST_SHARE_LEFT,
    Mending,
    PairsByReason,
    Thinning,
    Weighting,
)
from bias_audit.mending.proof import (
    ARMS,
    JUDGE,
    JUDGES,
    MET,
    NOT_MET,
    PAIR_JUDGE,
    TOO_LITTLE_LEFT,
    Arm,
    Proof,
    unmended_for,
)
from bias_audit.render import terms
from bias_audit.render.blocks import Block, Hint, Page, Paragraph, Section, Table, under_headings
from bias_audit.render.charts import Chart, Intervals
from bias_audit.render.numbers import count, percent, with_interval
from bias_audit.render.terms import joined
from bias_audit.render.view import View, warnings_of
from bias_audit.reporting.summary import Summary
from bias_audit.reporting.summary_view import CorpusVerdict, SummaryView

_JUDGE_TITLES = {JUDGE: "Judge", PAIR_JUDGE: "Pair judge"}
_RULES_ON_A_SCREEN, _RULES_UNDER_WARNINGS, _RULES_IN_A_SENTENCE = 14, 6, 4
_OF_ONE_SENTENCE = ("baseline", "ngrams", "premise")
_LEFT_OUT = {
    "duplicate": "for repeating an earlier one",
    "conflicting": "for a copy with another label",
    "leaked": "for a copy or near-copy in the other corpus",
    "shortcut": "for helping a shortcut",
}


class MendingRecord(NamedTuple):
    verdict: Annotated[
        str,
        "Whether the proof's rules, and no others, are within the tolerance of chance: `met`, "
        "`not_met`, `undecided` or `too_little_left`.",
    ]
    kept: Annotated[int, "The rows of the mended corpus. With `--weights` that is all pairs."]
    dropped: Annotated[PairsByReason, "The other pairs."]
    weights: Annotated[Weighting | None, "`null` without `--weights`."]
    before: Annotated[CorpusVerdict, "Cross-validation within the corpus, which is not the proof."]
    after: Annotated[CorpusVerdict | None, "The same in what was kept, unless that is too little."]
    proof: Annotated[Proof, "The worst of `proofs`, which gives the verdict."]
    proofs: Annotated[list[Proof], "One for each `--eval` corpus, or else just one."]
    lost: Annotated[Thinning, "What the corpus lost."]


@dataclass(frozen=True, eq=False)
class MendingView(View):
    analysis = "mend"
    title = "Mending"

    mending: Mending

    @property
    def corpus(self) -> Corpus:  # type: ignore[override]
        return self.mending.corpus

    @cached_property
    def before(self) -> SummaryView:
        return _summary_view(self.mending.before, self.mending.shortcuts)

    @property
    def proof(self) -> "ProofView":
        return ProofView(self.mending, self.before)

    def settings(self) -> dict[str, Any]:
        settings, others = self.mending.settings, [each.name for each in self.other_corpora()]
        return {
            "method": settings.method,
            "weights": settings.weights or None,
            "only": list(self.mending.shortcuts),
            **own_lists(self.before.views.values()),
            "trained_on" if self.mending.proof.is_of_test else "eval": others,
            "tolerance": f"{settings.tolerance:g}",
            "seed": settings.seed,
        }

    def views_inside(self) -> Iterable[View]:
        return self.before.views.values()

    def other_corpora(self) -> Sequence[Corpus]:
        return self.mending.other_corpora

    def warnings(self) -> Sequence[str]:
        notes = self.before.warnings()
        notes += [note for each in self.mending.shortcuts.values() for note in each.warnings]
        if self.mending.verdict in (NOT_MET, TOO_LITTLE_LEFT):
            notes.append("Do not call the output mended: the proof does not show that it is.")
        return notes

    def methods(self, by: str | None) -> list[Iterator[str]]:
        return methods.paragraphs(self.mending, self.before.views)

    def figures(self) -> MendingRecord:
        mending, weighting, after = self.mending, self.mending.weighting, self.mending.after
        return MendingRecord(
            mending.verdict,
            len(self.corpus) if weighting else int(mending.kept.sum()),
            PairsByReason() if weighting else mending.left_out,
            weighting,
            self.before.record(),
            _summary_view(after, mending.shortcuts_after).record() if after else None,
            mending.proof,
            list(mending.proofs),
            mending.lost,
        )

    def records(self) -> list[dict[str, Any]]:
        return [
            {"eval": proof.eval, "corpus": name, "pairs": arm.pairs, "rule": rule}
            | arm.points(rule)._asdict()
            for proof in self.mending.proofs
            for name, arm in zip(ARMS, proof.arms, strict=True)
            for rule in [*JUDGES, *(each.name for each in self.mending.before.ranked)]
        ]

    def pair_blocks(self) -> OriginalRows:
        mending, reasons = self.mending, self.mending.reasons
        added = self.corpus.files_and_rows() | {
            "kept": (reasons == KEPT) | mending.settings.weights,
            "reason": np.array([*REASONS, ""], object)[reasons],
        }
        if mending.settings.weights:
            added["weight"] = mending.weights
        probabilities = mending.expert.probabilities
        for name, column in zip(self.corpus.label_names, probabilities.T, strict=True):
            added[f"shortcut_probability_{name}"] = column
        return OriginalRows(self.corpus, added)

    def charts(self) -> list[Chart]:
        return list(map(self.proof.chart, self.mending.proofs))

    def brief(self, parts: Mapping[str, Any]) -> list[Block]:
        more = "every proof, and " * (len(self.mending.proofs) > 1) + "what was lost"
        most = _RULES_ON_A_SCREEN if len(warnings_of(self)) < 3 else _RULES_UNDER_WARNINGS
        return [
            Paragraph(self._headline()),
            self.proof.table(self.mending.proof, most),
            Hint(f"{self._advice()} `--details` or `--result proof.html` shows {more}.".strip()),
        ]

    def for_paper(self, parts: Mapping[str, Any]) -> list[Block]:
        return [Paragraph(self._headline()), self.proof.table(self.mending.proof)]

    def blocks(self) -> list[Block]:
        proofs = map(self.proof.table, self.mending.proofs)
        aftermath = under_headings(self._aftermath())
        return [Paragraph(self._headline()), *proofs, Hint(self._advice()), *aftermath]

    def page(self) -> Page:
        view, worst = self.proof, self.mending.proof
        first: list[Block] = [Paragraph(self._what_was_done()), view.table(worst)]
        others = [
            Section(f"proof-{n}", f"Proof{view.where(p)}", [view.table(p)], [view.chart(p)])
            for n, p in enumerate(self.mending.proofs, 1)
            if p is not worst
        ]
        summary = Section("proof", "Proof", [*first, Hint(self._advice())], [view.chart(worst)])
        return Page(view.conclusion(), summary, [*others, *self._aftermath()])

    def _aftermath(self) -> Iterator[Section]:
        yield Section("lost", "What was lost", self._losses(), [])
        if after := self.mending.after:
            yield Section("within", "Within the mended corpus", [self._within(after)], [])

    def _headline(self) -> str:
        return f"{self.proof.conclusion()} {self._what_was_done()}"

    def _what_was_done(self) -> str:
        mending, pairs = self.mending, count(len(self.corpus), "pair")
        counts = mending.left_out._asdict().items()
        reasons = [f"{count(n, 'pair')} {_LEFT_OUT[reason]}" for reason, n in counts if n]
        if mending.weighting:
            size = count(round(mending.weighting.effective_sample_size))
            done = [
                f"Weighted all {pairs}. The effective sample size is {size}: they are worth as "
                "much as that many unweighted pairs."
            ]
        else:
            done = [
                f"Kept {count(mending.kept.sum())} of {pairs} ({percent(mending.kept.mean())})."
            ]
        if reasons:
            fate = "The weight 0 went to" if mending.weighting else "Dropped"
            done.append(f"{fate} {joined(reasons)}.")
        if not mending.had_shortcuts:
            done.append("No shortcut was shown to matter, so nothing was done about shortcuts.")
        return " ".join(done)

    def _advice(self) -> str:
        """As in docs/mending.md."""
        mending = self.mending
        if mending.verdict == TOO_LITTLE_LEFT:
            return "Mend only some shortcuts, with `--only`, or write new pairs."
        if not mending.had_shortcuts:
            return ""
        if mending.proof.is_of_test:
            return (
                "Score your model on the kept pairs and on all of them. Do not read its drop as "
                "what it owed to shortcuts: the kept pairs are harder in other ways too."
            )
        advice = (
            "Expect a model that learns from the output to get worse on ordinary data. For a "
            "fairer score at no such cost, mend the test corpus, with this one as `--trained-on`."
        )
        if mending.shortcuts.keys() > {*_OF_ONE_SENTENCE, *OVERLAPS}:
            advice += f" On SNLI, `--only {','.join(_OF_ONE_SENTENCE)}` cost the least accuracy."
        if mending.weighting:
            advice += " `bias-audit train --weight-column NAME` trains with the weights."
        return advice

    def _within(self, after: Summary) -> Table:
        gains = {each.name: with_interval(each.gain) for each in after.ranked}
        rows = [[self.before.title(name), gains[name]] for name in self.proof.shortcuts()]
        pairs = "a sample drawn by the weights" if self.mending.weighting else "the kept pairs"
        return Table(
            f"Cross-validation within {pairs}, which is not the proof",
            ["Shortcut", "Cross-validated gain, points"],
            rows,
            "Here each rule both learns from and is scored on mended pairs. A report on the output "
            "does that too, but can differ, since it deals its own folds and finds its own common "
            "words. The mending used these very labels to choose the pairs. That can push a gain "
            "below 0 and hide a shortcut, so the interval of a gain that is clearly below 0 also "
            "reaches as far above 0.",
            footnotes=[terms.INTERVALS],
        )

    def _losses(self) -> list[Block]:
        lost, has_weights = self.mending.lost, self.mending.settings.weights

        def shown(left: float) -> str:
            """A mean weight, or the share of the pairs that were kept."""
            return f"{left:.2f}" if has_weights else percent(left)

        labels = [
            [name, count(before), count(round(after)), shown(after / before)]
            for name, (before, after) in lost.labels.items()
        ]
        # The weights that are written have a mean of 1.
        scale = 1 / max(self.mending.kept.mean(), 1e-30) if has_weights else 1
        kept, share = ("Total weight", "Mean weight") if has_weights else ("Kept", "Share kept")
        ngrams = [
            [f"'{each.ngram}'", count(each.pairs), shown(scale * each.kept_share)]
            for each in lost.ngrams
        ]
        original, mended, random_subset = map(count, lost.vocabulary)
        words = (
            f"Of {original} distinct words, {mended} are left. A random subset of the same size "
            f"has {random_subset}."
        )
        caption = f"Words and phrases of {self.corpus.scheme.the('hypothesis')} that lost the most"
        return [
            Table("Pairs by label", ["Label", "Pairs", kept, share], labels),
            *([] if has_weights else [Paragraph(words)]),
            Table(caption, ["N-gram", "Pairs", share], ngrams),
        ]


@dataclass(frozen=True)
class ProofView:
    """The original, the mended corpus and a random subset, side by side."""

    mending: Mending
    titles: SummaryView  # only for what each shortcut is called

    def conclusion(self) -> str:
        """Of the proof that decides."""
        mending, proof, arm = self.mending, self.mending.proof, self.mending.proof.mended
        limit = f"{terms.points(mending.settings.tolerance, 'point')} of chance"
        if where := self.where(proof):
            where += f", the worst of {len(mending.proofs)} corpora"
        if mending.verdict == TOO_LITTLE_LEFT:
            return (
                f"Too little is left: under {SMALLEST_SHARE_LEFT:.0%} of some label's pairs, or "
                "just a few. So nothing is claimed. The shortcuts give away too many labels to be "
                "removed by dropping pairs."
            )
        if mending.verdict == NOT_MET:
            beyond = sorted(arm.beyond(mending.settings.tolerance), key=arm.reach, reverse=True)
            gains = (f"{self._noun(name)} ({100 * arm.gains[name].value:+.1f})" for name in beyond)
            return (
                f"The target was not met{where}. Rules that are clearly not within {limit}: "
                f"{listed(gains, _RULES_IN_A_SENTENCE)}."
            )
        if arm.strongest is None:
            return f"Undecided{where}: too few pairs can be scored, so nothing is claimed."
        rules = count(len(arm.judged), "rule")
        if arm.uncounted:
            rules += f", leaving out {joined(map(self._noun, arm.uncounted))},"
        if mending.verdict == MET:
            met = "The target was met" + (" on every corpus" if where else "")
            sentences = [f"{met}: the proof shows {rules} to be within {limit}."]
        else:
            sentences = [
                f"Undecided{where}: the target is to be within {limit}, and the "
                f"proof's {rules} may be up to {arm.bound:.1f} points from it."
            ]
            if mending.had_shortcuts and proof.original.strongest:
                now, was = (abs(each.gain.gain_points or 0) for each in (arm, proof.original))
                sentences.append(
                    f"The strongest rule is {now:.1f} points from chance, and the strongest before "
                    f"the mending was {was:.1f}."
                )
        sentences.append("That says nothing of other rules.")
        if arm.unchecked:
            blind = listed(map(self._noun, arm.unchecked))
            sentences.append(f"These cannot read the language, and so prove nothing: {blind}.")
        return " ".join(sentences)

    def table(self, proof: Proof, most_rules: int | None = None) -> Table:
        def cell(arm: Arm, rule: str) -> str:
            return ("* " if rule in arm.idle else "") + with_interval(arm.estimate(rule))

        rules = [*JUDGES, *self.shortcuts()]
        worst = sorted(rules, key=lambda rule: (rule not in JUDGES, -proof.mended.reach(rule)))
        shown = [rule for rule in rules if rule in worst[:most_rules]]
        sizes = ["Pairs scored" if proof.is_of_test else "Pairs trained on"]
        sizes += [count(arm.pairs) for arm in proof.arms]
        rows = [[self._title(rule), *(cell(arm, rule) for arm in proof.arms)] for rule in shown]
        reading = self._experiment(proof)
        if hidden := len(rules) - len(shown):
            reading += f" Not shown: {count(hidden, 'rule')} nearer to chance after the mending."
        has_star = any(rule in arm.idle for arm in proof.arms for rule in shown)
        return Table(
            f"Proof{self.where(proof)}: gain over chance, points",
            ["Rule", *self._arm_titles()],
            [sizes, *rows],
            reading,
            footnotes=list(self._footnotes(has_star)),
        )

    def chart(self, proof: Proof) -> Chart:
        rules = [*JUDGES, *self.shortcuts()]
        idle = {rule for arm in proof.arms for rule in arm.idle}
        series = {
            title: list(map(arm.estimate, rules))
            for title, arm in zip(self._arm_titles(), proof.arms, strict=True)
        }
        titles = [self._title(rule) + (" *" if rule in idle else "") for rule in rules]
        axis = "Gain over chance (points)" + ("; * is 0 where nothing was learnt" if idle else "")
        return Intervals(f"Gain of each rule{self.where(proof)}", axis, titles, series, reference=0)

    def shortcuts(self) -> list[str]:
        """From the strongest before the mending."""
        original = self.mending.proof.original.shortcuts
        return [each.name for each in sorted(original, key=lambda e: -(e.gain.gain_points or 0))]

    def where(self, proof: Proof) -> str:
        is_one_of_several = len(self.mending.proofs) > 1
        return f" on {proof.other.display_name}" if proof.other and is_one_of_several else ""

    def _experiment(self, proof: Proof) -> str:
        other = proof.other.display_name if proof.other else None
        if proof.is_of_test:
            return (
                f"The rules were learnt from {other} and are scored on each column's pairs. The "
                "mending chose its pairs so that those rules would be at chance."
            )
        scored = count(proof.scored_pairs, "pair")
        text = f"The rules learn from each column's pairs, and are scored on {scored} "
        if other:
            text += f"of {other}, which were not mended."
        else:
            text += (
                "that were held out from the mending and its tuning. Afterwards those pairs were "
                "mended in the same way and added to the output."
            )
        if proof.left_out:
            text += (
                f" That leaves out {count(proof.left_out, 'pair')} whose label is too rare, there "
                "or in training, and chance is among the other labels."
            )
        return text

    def _footnotes(self, has_star: bool) -> Iterator[str]:
        yield from ("Each rule guesses the label from one shortcut.", terms.GAIN, terms.INTERVALS)
        if self.mending.settings.weights:
            yield "The shuffled weights show what uneven weights do by themselves."
        else:
            yield "The random subset shows what a smaller size does by itself."
        yield (
            "The judges are checks that the mending did not use. The judge reads runs of letters "
            f"in {self.mending.corpus.scheme.the('hypothesis')}, and the pair judge reads the runs "
            "that the sentences share and how far words move."
        )
        for judge in JUDGES:
            if missing := unmended_for(judge, self.mending.shortcuts):
                yield (
                    f"{self._noun(judge).capitalize()} is not held to the target, since the "
                    f"mending left out {listed(missing)}."
                )
        if has_star:
            yield (
                "A star marks a rule that found nothing to learn; its interval shows how large a "
                "gain could go unnoticed in this many pairs."
            )

    def _arm_titles(self) -> list[str]:
        if self.mending.settings.weights:
            return ["Original", "Weighted", "Weights shuffled"]
        return ["Original", "Mended", "Random subset"]

    def _title(self, rule: str) -> str:
        return _JUDGE_TITLES.get(rule) or self.titles.title(rule)

    def _noun(self, rule: str) -> str:
        if rule in JUDGES:
            return f"the {self._title(rule).lower()}"
        return self.titles.in_sentence(rule)


def _summary_view(summary: Summary, shortcuts: Mapping[str, Shortcut]) -> SummaryView:
    return SummaryView(summary, {name: view_of(name, each, 0) for name, each in shortcuts.items()})

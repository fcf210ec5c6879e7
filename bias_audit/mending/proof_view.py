"""The proof of a mending: the original, the mended corpus and a random subset, side by side."""

import math
from dataclasses import dataclass
from typing import Any

from bias_audit.core.errors import listed
from bias_audit.core.stats import Estimate
from bias_audit.mending.judge import JUDGE, JUDGES, PAIR_JUDGE
from bias_audit.mending.outcome import SMALLEST_SHARE_LEFT, Mending
from bias_audit.mending.proof import MENDED, MET, NOT_MET, ORIGINAL, TOO_LITTLE_LEFT, Arm, Proof
from bias_audit.render import terms
from bias_audit.render.blocks import Table
from bias_audit.render.charts import Chart, Intervals
from bias_audit.render.numbers import count, in_points, with_interval
from bias_audit.reporting.summary_view import SummaryView

_JUDGE_TITLES = {JUDGE: "Judge", PAIR_JUDGE: "Pair judge"}
_NO_OTHERS = "That says nothing of other rules."


@dataclass(frozen=True)
class ProofView:
    mending: Mending
    titles: SummaryView  # only for what each shortcut is called
    proof: Proof

    @property
    def is_of_test(self) -> bool:
        """Whether a test corpus was mended, and not a training corpus."""
        return self.proof.scored_pairs is None

    def as_json(self) -> dict[str, Any]:
        arms = {
            name: {"pairs": arm.pairs, "strongest": arm.strongest}
            | in_points("gain_points", _estimate(arm, arm.strongest))
            | {
                **{judge: in_points("gain_points", _estimate(arm, judge)) for judge in JUDGES},
                "shortcuts": [
                    {"name": rule, "learnt": rule in arm.gains and rule not in arm.idle}
                    | in_points("gain_points", _estimate(arm, rule))
                    for rule in self.mending.shortcuts
                ],
            }
            for name, arm in self.proof.arms.items()
        }
        return arms | {"scored_pairs": self.proof.scored_pairs, "eval": self._eval()}

    def records(self) -> list[dict[str, Any]]:
        return [
            {"eval": self._eval(), "corpus": name, "pairs": arm.pairs, "rule": rule}
            | in_points("gain_points", _estimate(arm, rule))
            for name, arm in self.proof.arms.items()
            for rule in self._rules()
        ]

    def conclusion(self) -> str:
        verdict, arm = self.mending.verdict, self.proof.arms[MENDED]
        limit = f"{self.mending.settings.tolerance:g} points of chance"
        if verdict == TOO_LITTLE_LEFT:
            return (
                f"Too little is left: under {SMALLEST_SHARE_LEFT:.0%} of some label's pairs, or "
                "just a few. So nothing is claimed. The shortcuts give away too many labels to be "
                "removed by dropping pairs. Mend only some shortcuts, or write new pairs."
            )
        if verdict == NOT_MET:
            beyond = arm.beyond(self.mending.settings.tolerance)
            gains = (
                f"{self._in_sentence(name)} ({100 * arm.gains[name].value:+.1f})" for name in beyond
            )
            return (
                f"The target was not met{self._where()}. Rules that are clearly not within "
                f"{limit}: {listed(gains)}."
            )
        if arm.strongest is None:
            return "There are too few pairs to score the rules on, so nothing is claimed."
        rules = f"of the proof's {count(len(arm.judged), 'rule')}"
        if arm.uncounted:
            rules += f", leaving out {' and '.join(map(self._in_sentence, arm.uncounted))},"
        if verdict == MET:
            return f"The target was met: each {rules} is shown to be within {limit}. {_NO_OTHERS}"
        furthest = math.ceil(10 * arm.bound) / 10
        bound = f"Each {rules} is shown to be within {furthest} points of chance. {_NO_OTHERS}"
        target = f"Whether these all meet the target, within {limit}, is undecided."
        if arm.unchecked:
            blind = listed(map(self._in_sentence, arm.unchecked))
            target += f" Rules that cannot read this language, and so prove nothing: {blind}."
        original = self.proof.arms[ORIGINAL]
        if not (self.mending.had_shortcuts and original.strongest):
            return f"{bound} {target}"
        now, was = (abs(a.gains[str(a.strongest)].value) for a in (arm, original))
        change = f"{100 * now:.1f} points from chance, against {100 * was:.1f} before"
        return f"The strongest rule that was tried is now {change}. {bound} {target}"

    def warnings(self) -> list[str]:
        if self.mending.verdict not in (NOT_MET, TOO_LITTLE_LEFT):
            return []
        return ["Do not call the output mended: the proof does not show that it is."]

    def table(self) -> Table:
        arms = self.proof.arms.values()

        def cell(arm: Arm, rule: str) -> str:
            return with_interval(_estimate(arm, rule)) + (" *" if rule in arm.idle else "  ")

        rows = [[self._title(rule), *(cell(arm, rule) for arm in arms)] for rule in self._rules()]
        sizes = ["Pairs scored" if self.is_of_test else "Pairs trained on"]
        sizes += [f"{count(arm.pairs)}  " for arm in arms]
        reading = [
            f"Each rule guesses the label from one shortcut. {terms.GAIN} {terms.INTERVALS}",
            self._method(),
            self._control(),
            self._judges(),
        ]
        if any(arm.idle for arm in arms):
            reading.append(
                "A star marks a rule that found nothing to learn; its interval shows how large a "
                "gain could go unnoticed in this many pairs."
            )
        caption = f"Proof{self._where()}: gain over chance, points"
        return Table(caption, ["Rule", *self._arm_titles()], [sizes, *rows], " ".join(reading))

    def chart(self) -> Chart:
        rules, arms = self._rules(), self.proof.arms.values()
        series = {
            title: [_estimate(arm, rule) for rule in rules]
            for title, arm in zip(self._arm_titles(), arms, strict=True)
        }
        idle = {rule for arm in arms for rule in arm.idle}
        titles = [self._title(rule) + (" *" if rule in idle else "") for rule in rules]
        axis = "Gain over chance (points)"
        if idle:
            axis += "; * is 0 where nothing was learnt"
        return Intervals(
            f"Gain of each rule{self._where()}",
            axis,
            titles,
            series,
            reference=0,
        )

    def _eval(self) -> str | None:
        return None if self.is_of_test or self.proof.other is None else self.proof.other.name

    def _where(self) -> str:
        return f" on {self._eval()}" if len(self.mending.proofs) > 1 else ""

    def _method(self) -> str:
        other, scored = self.proof.other, self.proof.scored_pairs
        if other is not None and scored is None:
            return (
                f"The rules were learnt from {other.name} and are scored on each column's pairs. "
                "The mending chose its pairs so that those rules would be at chance."
            )
        method = (
            f"The rules learn from each column's pairs, and are scored on {count(scored, 'pair')} "
        )
        if other is not None:
            method += f"of {other.name}, which were not mended."
        else:
            method += (
                "that were held out from the mending and its tuning. Afterwards those pairs were "
                "mended in the same way and added to the output."
            )
        if self.proof.left_out:
            method += (
                f" That leaves out {count(self.proof.left_out, 'pair')} whose label is too rare, "
                "there or in training, and chance is among the other labels."
            )
        return method

    def _control(self) -> str:
        if self.mending.settings.weights:
            return "The shuffled weights show what uneven weights do by themselves."
        return "The random subset shows what a smaller size does by itself."

    def _judges(self) -> str:
        sentence = self.mending.corpus.scheme.the("hypothesis")
        sentences = [
            f"The judges are checks that the mending did not use. The judge reads runs of letters "
            f"in {sentence}. The pair judge is boosted trees on the runs of letters that the two "
            "sentences share, and on how far words move."
        ]
        for judge in self.proof.arms[MENDED].uncounted:
            missing = [name for name in JUDGES[judge] if name not in self.mending.shortcuts]
            sentences.append(
                f"{self._in_sentence(judge).capitalize()} is not held to the target, since the "
                f"mending left out {listed(missing)}."
            )
        return " ".join(sentences)

    def _arm_titles(self) -> list[str]:
        if self.mending.settings.weights:
            return ["Original", "Weighted", "Weights shuffled"]
        return ["Original", "Mended", "Random subset"]

    def _rules(self) -> list[str]:
        return [*JUDGES, *(each.name for each in self.mending.before.ranked)]

    def _title(self, rule: str) -> str:
        return _JUDGE_TITLES.get(rule) or self.titles.title(rule)

    def _in_sentence(self, rule: str) -> str:
        return (
            f"the {self._title(rule).lower()}" if rule in JUDGES else self.titles.in_sentence(rule)
        )


def _estimate(arm: Arm, rule: str | None) -> Estimate | None:
    return arm.gains[rule].estimate() if rule is not None and rule in arm.gains else None

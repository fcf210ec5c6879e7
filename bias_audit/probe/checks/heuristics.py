"""Does a model follow the rules of thumb that a suite was built to expose?"""

from collections.abc import Iterator

from bias_audit.models.scales import counterpart
from bias_audit.probe.checks.check import Check, Reliance
from bias_audit.probe.following import ENOUGH_PAIRS
from bias_audit.probe.groups import SMALL_EFFECT


class Heuristics(Check):
    subject = "a heuristic"
    size = "how much commoner its error is where the rule misleads"

    def findings(self) -> Iterator[Reliance]:
        for suite in self.diagnosis.suites:
            if (score := suite.probe.model_named(self.score.name)) is None:
                continue
            has_collapsed = suite.title in self.diagnosis.collapses[score.name]
            for check in suite.heuristics[score.name]:
                pairs = min(len(check.helps), len(check.misleads))
                lean = self._lean_to(check.heuristic.only_label)
                may_be_lean = lean >= max(check.gap.estimate.low, SMALL_EFFECT)
                # Errors that go the other way, or missing answers, may hide the heuristic's own.
                may_be_hidden = (
                    has_collapsed
                    or check.gap.estimate.high < 0
                    or score.is_unanswered[check.misleads].mean() >= SMALL_EFFECT
                )
                yield Reliance.of(
                    f"{suite.name}: {check.heuristic.name}",
                    check.gap,
                    evidence=check,
                    pairs=pairs,
                    can_be_absent=pairs >= ENOUGH_PAIRS and not may_be_hidden,
                    can_be_present=not (may_be_lean or check.explained_by),
                )

    def _lean_to(self, label: str | None) -> float:
        """The gap that a mere liking for the label makes on ordinary pairs, if there are any.

        It is the accuracy on the label's pairs, less how often it is withheld from the others.
        """
        scale, confusion = self.diagnosis.probe.scale, self.score.confusion
        if label is None or self.diagnosis.plan.suites:
            return 0.0
        index = scale.labels.index(str(counterpart(label, scale)))
        own, others = confusion[index], confusion.sum(axis=0) - confusion[index]
        if not (own.any() and others.any()):
            return 0.0
        return float(own[index] / own.sum() + others[index] / others.sum() - 1)

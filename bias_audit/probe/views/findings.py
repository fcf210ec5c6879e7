"""What the summary's sentences and tables both draw on."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from bias_audit.probe.checks.check import Reliance
from bias_audit.probe.checks.registry import CHECKS
from bias_audit.probe.diagnosis import Diagnosis
from bias_audit.probe.profiles import Profiles, Spread, spread_of
from bias_audit.probe.views.habits import Habit, habit_of
from bias_audit.probe.views.scores import MOST_SIDE_BY_SIDE


@dataclass(frozen=True, eq=False)
class Findings:
    diagnosis: Diagnosis
    names: Mapping[str, str]  # a short one for each model

    @property
    def are_many(self) -> bool:
        return len(self.names) > MOST_SIDE_BY_SIDE

    @property
    def runs(self) -> list[str]:
        """The models other than the reference."""
        return [name for name in self.names if name != self.diagnosis.reference]

    @cached_property
    def profiles(self) -> Profiles:
        return Profiles(self.diagnosis)

    @property
    def checks(self) -> list[dict[str, Reliance]]:
        return self.profiles.by_habit

    def of_source(self, model: str, source: str) -> list[Reliance]:
        return [each for each in self.profiles.findings[model] if each.source == source]

    @cached_property
    def accuracy_spread(self) -> Spread | None:
        models = self.diagnosis.probe.models
        return spread_of({m.name: m.accuracy.value for m in models if m.name in self.runs})

    @cached_property
    def spreads(self) -> list[tuple[list[Reliance], Spread]]:
        found = []
        for check in self.checks:
            of_runs = {name: each for name, each in check.items() if name in self.runs}
            if spread := spread_of(
                {n: each.size.value for n, each in of_runs.items() if each.size}
            ):
                found.append((list(of_runs.values()), spread))
        return found

    def habit(self, found: Reliance) -> Habit:
        return habit_of(found, self.diagnosis.probe.scale)

    def habit_of_check(self, check: Iterable[Reliance]) -> Habit:
        """Its title and how it is measured are the same for every model."""
        return self.habit(next(iter(check)))

    def shown(self, model: str) -> list[Reliance]:
        """An association counts only where it is stronger than the reference's."""
        return [
            each
            for each in self.profiles.ranked[model]
            if each.is_present
            and (is_experiment(each) or self.profiles.is_beyond_reference(model, each) is not False)
        ]


def is_experiment(found: Reliance) -> bool:
    return CHECKS[found.source].is_experiment

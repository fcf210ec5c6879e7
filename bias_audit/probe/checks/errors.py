"""Do a model's errors go where the shortcuts of its training corpus point?"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from bias_audit.probe.checks.check import Check, Reliance
from bias_audit.probe.following import ENOUGH_PAIRS, CueCheck, ShortcutCheck


class Errors(Check):
    subject = "errors"
    size = (
        "how much more often a wrong label is given where the shortcut points to it; that is "
        "association, and may not be the cause"
    )
    is_experiment = False

    def findings(self) -> Iterator[Reliance]:
        """A shortcut's cues are pooled, so that fewer pairs are needed. Each is a part of that."""
        for shortcut in self.score.shortcuts:
            cues = [each for each in self.score.checks if each.cue.shortcut == shortcut.name]
            yield _finding(shortcut.name, shortcut, cues)
            for each in cues if len(cues) > 1 else ():
                part = _finding(f"{shortcut.name}: {each.cue.name}", each, [each])
                yield replace(part, part_of=shortcut.name)


def _finding(name: str, check: ShortcutCheck | CueCheck, cues: Sequence[CueCheck]) -> Reliance:
    excess, pairs = check.excess, check.exposed_pairs
    if excess.effect is None:
        first, *others = {each.cue.why_untestable for each in cues}
        reason = first if first and not others else "no pairs can be compared"
        return Reliance(name=name, evidence=check, is_checked=False, reason=reason)
    return Reliance.of(
        name,
        excess.effect,
        size=excess.difference,
        test=excess.test,
        evidence=check,
        pairs=pairs,
        can_be_absent=excess.comparable >= ENOUGH_PAIRS,
    )

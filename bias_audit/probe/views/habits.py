"""Each reliance in plain words: what it is, how it was measured, and what to do about it."""

from dataclasses import dataclass

from bias_audit.analyzers.registry import SHORTCUTS
from bias_audit.data.schemes import SIDES, LabelScheme
from bias_audit.probe.checks.check import Reliance
from bias_audit.probe.checks.edits import Edited
from bias_audit.probe.checks.registry import CHECKS
from bias_audit.probe.checks.twins import AnsweredAlike
from bias_audit.probe.edits.registry import EDITS
from bias_audit.probe.following import Cue, CueCheck, ShortcutCheck
from bias_audit.probe.suites.checks import HeuristicCheck
from bias_audit.probe.views.data import answer_name
from bias_audit.render.numbers import count, percent

CORPUS_SECTION, EDIT_SECTION, CUE_SECTION = "corpus", "edits", "cues"

_MEND = (
    "Run `report` on the training corpus, and rewrite the pairs that have the shortcut. To see "
    "what the model scores without it, test it on what `mend TEST --trained-on TRAIN` keeps."
)
_AUGMENT = "Add edited pairs to training: `suite edits TRAIN --edit {} -o FILE` writes them."
_TRAIN_ON_SUITE = "Add other pairs of the kind to training: `suite {} --seed 1 -o FILE`."


@dataclass(frozen=True)
class Habit:
    title: str
    measured_by: str
    finding: str
    remedy: str
    section: str  # the anchor of the page's section that has the evidence

    @property
    def name(self) -> str:
        return f"{self.title} ({self.measured_by})"


def habit_of(found: Reliance, scale: LabelScheme) -> Habit:
    match evidence := found.evidence:
        case Edited():
            return _of_edit(evidence, scale)
        case HeuristicCheck():
            return _of_heuristic(evidence, found.name.partition(":")[0])
        case AnsweredAlike():
            return _of_twins(evidence, found.pairs)
        case ShortcutCheck():
            return _of_errors(evidence, shortcut_title(evidence.name, scale))
        case CueCheck():
            return _of_errors(evidence, _cue_title(evidence.cue, scale))
    check = CHECKS[found.source]
    finding = f"For {check.subject}, the size is {check.size}."
    return Habit(found.name, found.source, finding, "Add such pairs to training.", CORPUS_SECTION)


def shortcut_title(name: str, scale: LabelScheme) -> str:
    if name not in SHORTCUTS:
        return name
    shortcut = SHORTCUTS[name].load()
    if name in ("baseline", "premise"):
        return f"{scale.noun(shortcut.side)} alone"  # type: ignore[attr-defined]
    return shortcut.title.lower() or name.replace("_", " ")


def _cue_title(cue: Cue, scale: LabelScheme) -> str:
    """A rule's prediction of one label goes by the title of its shortcut."""
    title, (rule, _, label) = shortcut_title(cue.shortcut, scale), cue.name.partition(" says ")
    is_prediction = label and rule in (cue.shortcut, title)
    return f"{title} pointing to {label}" if is_prediction else f"the cue {cue.name}"


def in_task(text: str, scale: LabelScheme) -> str:
    """With the task's own names for its two sentences."""
    for side in SIDES:
        text = text.replace(f"the {side}", scale.the(side)).replace(side, scale.noun(side))
    return text


def _of_edit(evidence: Edited, scale: LabelScheme) -> Habit:
    check, outcome = evidence
    habit, when = check.edit.habit, check.edit.does
    if check.name in EDITS:
        habit, when = in_task(habit, scale), in_task(when, scale)
    if outcome is None:
        return Habit(habit, check.name, "", "", EDIT_SECTION)
    if not check.edit.keeps_label:
        finding = (
            f"When {when}, {percent(1 - outcome.changed / len(outcome.after))} of its answers stay "
            f"the same, against {percent(outcome.kept_by_chance)} by chance."
        )
        remedy = _TRAIN_ON_SUITE.format("syntax") if check.name == "shuffled_words" else _MEND
        remedy = remedy if scale.is_inference else _MEND
        return Habit(habit, check.name, finding, remedy, EDIT_SECTION)

    moved, lure = outcome.largest_movement, outcome.lure
    answer = answer_name(outcome.largest_shift.answer, scale)
    what = "is right" if moved is outcome.accuracy else f"says {answer}"
    is_controlled = lure or outcome is check.against_control
    control = "an ordinary word" if lure else "a like clause that has no negation"
    finding = (
        f"When {when}, it {what} for {percent(moved.first.mean())} of "
        f"the pairs, against {percent(moved.second.mean())} "
        f"{f'with {control}' if is_controlled else 'before'}. The edit changes no label."
    )
    if lure:
        return Habit(f"give-aways of {lure}", check.name, finding, _MEND, EDIT_SECTION)
    remedy = _AUGMENT.format(check.name) if check.name in EDITS else "Add such pairs to training."
    return Habit(habit, check.name, finding, remedy, EDIT_SECTION)


def _of_heuristic(check: HeuristicCheck, suite: str) -> Habit:
    helped, misled = map(percent, check.errors)
    finding = (
        f"The rule of thumb is that {check.heuristic.rule}. The model wrongly says "
        f"{check.heuristic.answer} for {misled} of the pairs where the rule misleads, against "
        f"{helped} of such errors where it does not."
    )
    if label := check.heuristic.only_label:
        finding += f" A model that says {label} to anything would do the same."
    title = f"the {check.heuristic.name} heuristic"
    return Habit(title, f"{suite} suite", finding, _TRAIN_ON_SUITE.format(suite), suite)


def _of_twins(alike: AnsweredAlike, twins: int) -> Habit:
    finding = (
        f"It gives one answer to both pairs in {percent(alike.share)} of "
        f"{count(twins, 'twin')}, which have the same words in another order, and opposite "
        "labels. A guess between those labels would do so in 50%."
    )
    section, group = alike.place, alike.group
    measured_by = "twins" if section == CORPUS_SECTION else f"{section} twins"
    if group:
        measured_by = f"'{group}' twins"
    remedy = "Add pairs that only word order tells apart to training: `comparisons -o FOLDER`."
    return Habit(EDITS["shuffled_words"].habit, measured_by, finding, remedy, section)


def _of_errors(check: ShortcutCheck | CueCheck, title: str) -> Habit:
    with_cue, without = map(percent, check.excess.matched_rates or (None, None))
    finding = (
        f"It gives a wrong label in {with_cue} of the cases where this shortcut points to that "
        f"label, and in {without} of like cases where it does not."
    )
    remedy = (
        "This is association, which people show too. Only an edit can show the cause (--edit all); "
        "an annotator's answers can show what is normal (--reference)."
    )
    measured_by = f"error rate on {count(check.exposed_pairs, 'pair')}"
    return Habit(title, measured_by, finding, remedy, CUE_SECTION)

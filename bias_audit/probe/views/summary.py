"""The probe's opening in words: what each model relies on, strongest first, and what to do."""

from collections.abc import Iterable, Sequence

from bias_audit.core.finding import UNDECIDED
from bias_audit.probe.checks.check import Reliance
from bias_audit.probe.checks.twins import LEAN, NEGATION
from bias_audit.probe.profiles import Difference
from bias_audit.probe.views.findings import Findings, is_experiment
from bias_audit.render.blocks import Advice, Block, Hint, Paragraph
from bias_audit.render.numbers import count, percent

MOST_NAMED = 3
_INSTEAD_OF_BLINDNESS = {
    NEGATION: "takes a negation for contradiction and reads the order of other twins",
    LEAN: "leans nearly as much to one answer on the corpus",
}


def headline(findings: Findings) -> str:
    doubts = f"{_of_doubts(findings)} {_of_collapses(findings)}".strip()
    if findings.are_many:
        rest = _of_many(findings)
    elif len(findings.names) == 1:
        rest = _of_model(findings, *findings.names, is_named=bool(doubts))
    else:
        rest = _tally(findings)
    opening = f"{doubts} {rest}".strip()
    return opening or f"{len(findings.names)} models answered {_scored(findings)}."


def after_headline(findings: Findings) -> list[Block]:
    sentences = [_of_ordinary_pairs(findings)]
    if findings.are_many:
        sentences += [_tally(findings)]
        if not findings.spreads:  # too few were checked to be summed up
            checked = dict.fromkeys(model for check in findings.checks for model in check)
            sentences += [_of_model(findings, model) for model in checked]
    elif len(findings.names) > 1:
        sentences += [_of_model(findings, model) for model in findings.names]
    if len(findings.names) == 2:
        sentences += [_of_higher(findings, model) for model in findings.names]
    sentences += [_of_missing_reference(findings)]
    for model in findings.names:
        sentences += [_of_lean(findings, model), _of_twins(findings, model)]
        sentences += [_of_controls(findings, model)]
    return [*(Paragraph(each) for each in sentences if each), *_of_unchecked(findings)]


def advice(findings: Findings, most: int) -> list[Advice]:
    """For each habit, about the model that has it most. Experiments come first."""
    found = [(each, model) for model in findings.runs for each in findings.shown(model)]
    cards: dict[str, Advice] = {}
    for each, model in sorted(found, key=lambda one: (not is_experiment(one[0]), one[0].rank)):
        habit = findings.habit(each)
        whose = f"{findings.names[model]}, " if len(findings.names) > 1 else ""
        title = f"{habit.title[0].upper()}{habit.title[1:]} ({whose}{_size(each, _value(each))})"
        card = Advice(len(cards) + 1, title, habit.finding, habit.remedy, habit.section)
        cards.setdefault(habit.title, card)
    return list(cards.values())[:most]


def _of_doubts(findings: Findings) -> str:
    """Where there was nothing to judge, only a model that cannot do the task gets a sentence."""
    sentences = {}
    for model, ability in findings.diagnosis.abilities.items():
        results = ["it cannot do the task here"] if ability.above_chance is False else []
        if ability.doubt and findings.profiles.ranked[model]:
            results.append("no check can clear it" if ability.is_judged else "no check is judged")
        if results:
            name = findings.names[model]
            sentences[name] = f"{name} {ability.doubt}, so {' and '.join(results)}."
    if len(sentences) > MOST_NAMED:
        return f"{', '.join(sentences)} are not shown to do the task, so no check can clear them."
    return " ".join(sentences.values())


def _of_collapses(findings: Findings) -> str:
    collapses = {findings.names[m]: own for m, own in findings.diagnosis.collapses.items() if own}
    if len(collapses) > MOST_NAMED:
        places = dict.fromkeys(place for own in collapses.values() for place in own)
        return (
            f"{', '.join(collapses)} mostly give one answer, or none, to {' or '.join(places)}, "
            "so no check can clear them there."
        )
    sentences = []
    for name, own in collapses.items():
        places_of: dict[str, list[str]] = {}
        for place, fault in own.items():
            places_of.setdefault(fault, []).append(place)
        faults = "; ".join(f"{fault} on {_joined(places)}" for fault, places in places_of.items())
        sentences.append(f"{name} {faults}, so no check can clear it there.")
    return " ".join(sentences)


def _of_ordinary_pairs(findings: Findings) -> str:
    if not any(each.lacks_ordinary_pairs for each in findings.diagnosis.abilities.values()):
        return ""
    return (
        "These pairs are built to mislead, so a capable model with a strong habit can score like "
        "that too. To tell them apart, probe a corpus of ordinary pairs together with the suite."
    )


def _of_model(findings: Findings, model: str, *, is_named: bool = False) -> str:
    diagnosis, name = findings.diagnosis, "It" if is_named else findings.names[model]
    score, profile = diagnosis.probe.model_named(model), findings.profiles.ranked[model]
    assert score
    profile = [each for each in profile if each.is_checked]
    accuracy = f"gets {percent(score.accuracy)} of {_scored(findings)} right."
    if model == diagnosis.reference:
        return f"{name}, the reference, {accuracy}"
    sentences, shown = [f"{name} {accuracy}"], findings.shown(model)
    if caused := [(each, _value(each)) for each in shown if is_experiment(each)]:
        sentences.append(f"It relies on {_with_sizes(findings, caused)}.")
    if associated := [(each, _value(each)) for each in shown if not is_experiment(each)]:
        sentences.append(
            f"Its errors go{_beyond(findings)} with {_with_sizes(findings, associated)}."
        )
    if profile and not shown:
        beyond = " more than the reference" if any(e.is_present for e in profile) else ""
        sentences.append(f"It is not shown to rely{beyond} on anything that was checked.")
    if undecided := sum(each.verdict == UNDECIDED for each in profile):
        sentences.append(f"In {undecided} of {count(len(profile), 'check')} it is undecided.")
    return " ".join(sentences)


def _of_many(findings: Findings) -> str:
    spread = findings.accuracy_spread
    assert spread, "there are many"
    sentences = [
        f"The {len(findings.runs)} models get from {percent(spread.lowest)} to "
        f"{percent(spread.highest)} of {_scored(findings)} right."
    ]
    shown = [{each.key for each in findings.shown(model)} for model in findings.runs]
    common = [
        (runs[0], of_runs.mean)
        for runs, of_runs in findings.spreads
        if sum(runs[0].key in each for each in shown) > len(runs) / 2
    ]
    are_all_judged = all(each.is_judged for each in findings.diagnosis.abilities.values())
    most = "most" if are_all_judged else "most that are judged"
    if caused := [each for each in common if is_experiment(each[0])]:
        sentences.append(f"{most.capitalize()} rely on {_with_sizes(findings, caused)}.")
    if associated := [each for each in common if not is_experiment(each[0])]:
        habits = _with_sizes(findings, associated)
        sentences.append(f"The errors of {most} go{_beyond(findings)} with {habits}.")
    verdicts = [
        e.verdict for check in findings.checks for m, e in check.items() if m in findings.runs
    ]
    if undecided := verdicts.count(UNDECIDED):
        sentences.append(f"Of their {count(len(verdicts), 'check')}, {undecided:,} are undecided.")
    return " ".join(sentences)


def _tally(findings: Findings) -> str:
    differences = findings.profiles.differences
    clear = [each.relies_more for each in differences if each.relies_more]
    if not differences:
        return ""
    if not clear:
        if findings.diagnosis.reference:
            return "No model is shown to differ from the reference, where they were compared."
        return "No model is shown to have any habit more than another."
    if len(findings.names) > 2:
        whose = " from the reference's" if findings.diagnosis.reference else ""
        tally = f"{len(clear):,} of {len(differences):,} comparisons"
        return f"The models' habits differ{whose} in {tally}."
    more, less = sorted(findings.names, key=clear.count, reverse=True)
    return (
        f"Of {count(len(differences), 'check')}, {findings.names[more]} has the stronger habit in "
        f"{clear.count(more)}, and {findings.names[less]} in {clear.count(less) or 'none'}."
    )


def _of_higher(findings: Findings, model: str) -> str:
    """Of two models, where this one is clearly the higher."""

    def habits(differences: Sequence[Difference]) -> str:
        named = []
        for each in sorted(differences, key=lambda each: each.rank):
            low, high = sorted(map(_value, each.reliances))
            figure = f"{_points(high)} points against {_points(low)}"
            if (habit := findings.habit(each.reliances[0])).title in of_the_other:
                figure += f", by {habit.measured_by}"
            named.append((each.reliances[0], figure))
        return _listed(findings, named)

    clear = [each for each in findings.profiles.differences if each.relies_more]
    own = [each for each in clear if each.relies_more == model]
    # Two measures of one habit may disagree, and then each is named.
    of_the_other = {findings.habit(each.reliances[0]).title for each in clear if each not in own}
    name, sentences = findings.names[model], []
    if caused := [each for each in own if is_experiment(each.reliances[0])]:
        sentences.append(f"{name} relies more than the other on {habits(caused)}.")
    if associated := [each for each in own if not is_experiment(each.reliances[0])]:
        whose = "Its errors go more" if caused else f"The errors of {name} go more than the other's"
        sentences.append(f"{whose} with {habits(associated)}.")
    return " ".join(sentences)


def _of_missing_reference(findings: Findings) -> str:
    reference = findings.diagnosis.reference
    missing = sum(reference not in check for check in findings.checks) if reference else 0
    if not missing:
        return ""
    return (
        f"In {missing} of {count(len(findings.checks), 'check')} the reference is not judged, so "
        "no models were compared there."
    )


def _of_lean(findings: Findings, model: str) -> str:
    clear = (e for e in findings.of_source(model, "suite") if e.is_significant)
    if all(each.is_present or each.evidence.explained_by for each in clear):
        return ""
    return (
        f"{findings.names[model]} says entailment so often on the corpus too that a mere lean "
        "could explain its errors on the syntax suite, unless the corpus's pairs overlap as much."
    )


def _of_twins(findings: Findings, model: str) -> str:
    explained: dict[str, list[str]] = {}
    for each in findings.of_source(model, "twins"):
        if each.is_significant and (cause := each.evidence.explained_by):
            explained.setdefault(cause, []).append(findings.habit(each).measured_by)
    return " ".join(
        f"{findings.names[model]} answers most {_joined(twins)} alike, but it "
        f"{_INSTEAD_OF_BLINDNESS[cause]}, so that need not be blindness to word order."
        for cause, twins in explained.items()
    )


def _of_controls(findings: Findings, model: str) -> str:
    costs: dict[str, float] = {}
    for each in findings.of_source(model, "edit"):
        check, outcome = each.evidence
        if each.is_checked and outcome.has_costly_control:
            costs[check.name] = max(outcome.control_cost.effect.value, costs.get(check.name, 0))
    if not costs:
        return ""
    listing = " and ".join(f"{_points(cost)} points in {edit}" for edit, cost in costs.items())
    return (
        f"The harmless control alone costs {findings.names[model]} accuracy: {listing}. A habit "
        "that is measured against it may be larger than it looks, and is not ruled out."
    )


def _of_unchecked(findings: Findings) -> list[Block]:
    left: dict[str, list[str]] = {}
    checked = {each.key for check in findings.checks for each in check.values()}
    for model, profile in findings.profiles.ranked.items():
        for each in profile:
            if each.reason and each.reason != findings.diagnosis.abilities[model].why_not_judged:
                whose = f", for {findings.names[model]}" if each.key in checked else ""
                name = each.name if is_experiment(each) else findings.habit(each).title
                left.setdefault(each.reason + whose, []).append(name)
    if left:
        listing = (f"{', '.join(dict.fromkeys(names))} ({why})" for why, names in left.items())
        return [Paragraph(f"Not checked: {'; '.join(listing)}.")]
    if any(findings.profiles.ranked.values()):
        return []
    hint = "To check for them, add --suite all, --edit all or --trained-on."
    if all(model.is_stored for model in findings.diagnosis.asked.values()):
        hint = "To check for them, add --trained-on, or let the model answer a `suite`."
    return [Paragraph("No shortcuts were checked."), Hint(hint)]


def _scored(findings: Findings) -> str:
    probe = findings.diagnosis.probe
    suites = (f"the {each.name} suite" for each in findings.diagnosis.suites if each.probe is probe)
    return next(suites, count(len(probe.corpus), "pair"))


def _beyond(findings: Findings) -> str:
    return ", more than the reference's," if findings.diagnosis.reference else ""


def _with_sizes(findings: Findings, sizes: Iterable[tuple[Reliance, float]]) -> str:
    named = [(each, _size(each, size) + _of_reference(findings, each)) for each, size in sizes]
    return _listed(findings, named)


def _of_reference(findings: Findings, found: Reliance) -> str:
    profile = findings.profiles.ranked.get(findings.diagnosis.reference or "", [])
    sizes = (_value(each) for each in profile if each.key == found.key and each.test)
    return next((f", against {_points(size)}" for size in sizes), "")


def _listed(findings: Findings, named: Iterable[tuple[Reliance, str]]) -> str:
    """Each habit once, with the figure that it first has."""
    figures: dict[str, str] = {}
    for each, figure in named:
        figures.setdefault(findings.habit(each).title, figure)
    names = [f"{title} ({figure})" for title, figure in figures.items()]
    if len(names) > MOST_NAMED + 1:
        names[MOST_NAMED:] = [f"{len(names) - MOST_NAMED} more"]
    return _joined(names)


def _joined(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _size(found: Reliance, size: float) -> str:
    """A large figure from a handful of pairs must not look like a large habit."""
    few = f", on only {count(found.pairs, 'pair')}" if found.has_few_pairs else ""
    return f"{_points(size)} points{few}"


def _value(found: Reliance) -> float:
    assert found.size
    return found.size.value


def _points(size: float) -> str:
    return f"{100 * size:z.{0 if abs(size) >= 0.1 else 1}f}"

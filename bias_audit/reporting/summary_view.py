"""A report's summary: the headline, the ranked table and the advice."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from bias_audit.analyzers.gain import FEWEST_PAIRS
from bias_audit.analyzers.registry import SHORTCUTS
from bias_audit.analyzers.shortcuts.embedded import ENCODER
from bias_audit.analyzers.views import ShortcutView, own_lists
from bias_audit.core.errors import listed
from bias_audit.core.finding import NOT_CHECKED, PRESENT, UNDECIDED
from bias_audit.core.stats import Estimate
from bias_audit.render import terms
from bias_audit.render.blocks import Advice, Block, Hint, Table
from bias_audit.render.numbers import MISSING, count, in_points, percent, pvalue, with_interval
from bias_audit.reporting.summary import CLEAN, MINOR, Ranked, Summary

TOGETHER = "All together"


@dataclass(frozen=True)
class SummaryView:
    summary: Summary
    views: Mapping[str, ShortcutView[Any]]
    # False where the rules were learnt on another corpus, which is the one that `views` describe.
    is_own_corpus: bool = True

    @property
    def together(self) -> Estimate | None:
        return self.summary.together.estimate() if self.summary.together else None

    def title(self, name: str) -> str:
        return self.views[name].summary_title

    def in_sentence(self, name: str) -> str:
        title = self.title(name)
        return title[0].lower() + title[1:]

    def as_json(self) -> dict[str, Any]:
        summary = self.summary
        return {
            "verdict": summary.verdict,
            "clean": summary.verdict == CLEAN,
            "tolerance": summary.tolerance,
            "pairs_to_decide": summary.pairs_to_decide(summary.ranked),
            "shortcuts": self.records(),
            "together": in_points("gain_points", self.together),
        }

    def records(self) -> list[dict[str, Any]]:
        return list(map(self._record, self.summary.ranked))

    def headline(self) -> str:
        summary = self.summary
        if not summary.labels.can_measure:
            where = "" if self.is_own_corpus else ", in both corpora"
            return (
                "Undecided: nothing can be told, since a gain needs two labels with at least "
                f"{FEWEST_PAIRS} different pairs each{where}."
            )
        return " ".join([self._finding(), *self._open_questions()])

    def not_checked(self) -> dict[str, list[str]]:
        """The names of such shortcuts, by the reason."""
        names: dict[str, list[str]] = {}
        for each in self.summary.with_verdict(NOT_CHECKED):
            names.setdefault(self.views[each.name].why_not_checked, []).append(each.name)
        return names

    def warnings(self) -> list[str]:
        return [*self._left_out(), *self._backwards()]

    def shown(self, brief: bool) -> list[Ranked]:
        """In brief, a family of shortcuts is shown by its strongest."""
        leaders: dict[object, Ranked] = {}
        for each in self.summary.ranked:
            family = self.views[each.name].shortcut.family
            leaders.setdefault(family if brief and family else each, each)
        return list(leaders.values())

    def table(self, brief: bool = False) -> Table:
        ranked = self.shown(brief)
        rows = [
            [self.title(each.name), each.verdict.replace("_", " "), *_cells(each)]
            for each in ranked
        ]
        links = [each.name if self.is_own_corpus else "" for each in ranked]
        if self._shows_together:
            rows.append([TOGETHER, "", with_interval(self.together), "", ""])
            links.append("")
        caption, key = "How far each shortcut alone predicts the label", self._key()
        if not self.is_own_corpus:
            caption = f"The same rules, scored on {self.summary.corpus.name}"
            key = "The columns are as in the first table. The intervals cover training's luck too."
        reading = " ".join(
            filter(None, [self._weaker_than(ranked), key, self._why_together_gains_less()])
        )
        headers = ["Shortcut", "Verdict", "Gain, points", "Coverage", "p, Holm"]
        return Table(caption, headers, rows, reading, text_columns=(0, 1), links=links)

    def advice(self, brief: bool = False) -> list[Block]:
        """What each shortcut that is present means, and then the commands that help."""
        present = [each for each in self.shown(brief) if each.is_present]
        cards = (
            Advice(
                number, self.title(e.name), self._meaning(e), self.views[e.name].remedy(), e.name
            )
            for number, e in enumerate(present, 1)
        )
        hints = self._hints([each.name for each in self.summary.with_verdict(PRESENT)])
        return [*cards, *map(Hint, hints)]

    def titles_and_names(self, shortcuts: Sequence[Ranked]) -> str:
        """Each by its title, and by its name too where that differs."""
        titles = {each.name: self.in_sentence(each.name) for each in shortcuts}
        return listed(
            title if title == name else f"{title} ({name})" for name, title in titles.items()
        )

    def rare_label_doubts(self) -> list[str]:
        rare = self.summary.names_of(self.summary.labels.rare)
        if rare and not self.summary.counts_rare_labels:
            return [f"A shortcut to {listed(rare)} cannot be ruled out: too few pairs have it."]
        return []

    @property
    def _shows_together(self) -> bool:
        return len(self.summary.ranked) > 1 and self.together is not None

    def _weaker_than(self, shown: Sequence[Ranked]) -> str:
        """A sentence on the shortcuts that a brief table has no row for."""
        weaker: dict[str, list[str]] = {}
        for each in self.summary.ranked:
            if each not in shown:
                is_measured = each.gain and each.verdict != NOT_CHECKED
                gain = f", {with_interval(each.gain)}" if is_measured else ""
                weaker.setdefault(self.views[each.name].shortcut.family, []).append(
                    f"{self.in_sentence(each.name)} ({each.verdict.replace('_', ' ')}{gain})"
                )
        return " ".join(
            f"Only the strongest measure of {family} has a row; the rest are {listed(others)}."
            for family, others in weaker.items()
        )

    def _key(self) -> str:
        together = f" '{TOGETHER}' is one rule that mixes them all." if self._shows_together else ""
        return (
            "Each shortcut is made into a rule that guesses the label from nothing else, and is "
            f"scored on pairs that it did not learn from. {terms.GAIN} {terms.INTERVALS} Gains "
            f"overlap, so they do not add up.{together} Coverage is the share of pairs that the "
            "rule applies to. A shortcut is present if its gain is above 0 with p < 0.05, after "
            "Holm's correction for the number of shortcuts. Otherwise it is absent if its whole "
            f"interval lies under {self._tolerance()} and the gain is not clearly below 0, and "
            "undecided if not."
        )

    def _why_together_gains_less(self) -> str:
        gains = {each.name: each.gain.value for each in self.summary.ranked if each.gain}
        if not (self._shows_together and self.together and gains):
            return ""
        best = max(gains, key=gains.__getitem__)
        if round(100 * self.together.value, 1) >= round(100 * gains[best], 1):
            return ""
        reason = "its mix is estimated too, and weak rules can add more noise than they add gain"
        if not self.is_own_corpus:
            reason = "its mix of rules was fitted to the training corpus, and not to this one"
        return (
            f"'{TOGETHER}' gains less than the rule for {self.in_sentence(best)}, since {reason}."
        )

    def _left_out(self) -> list[str]:
        summary, labels = self.summary, self.summary.labels
        if not (labels.can_measure and labels.left_out.any()):
            return []
        counts = zip(summary.names_of(labels.left_out), labels.pairs[labels.left_out], strict=True)
        names = listed(f"{name} ({pairs:,})" for name, pairs in counts)
        where = "" if self.is_own_corpus else ", here or in the training corpus,"
        unless = ""
        if summary.counts_rare_labels:
            unless = " A gain does count them where that makes it larger."
        return [
            f"The gains on {summary.corpus.name} leave out the pairs of {names}, since there are "
            f"too few{where} to learn and measure a rule, and their noise would hide what the "
            "other labels show." + unless
        ]

    def _backwards(self) -> list[str]:
        shortcuts = [e for e in self.summary.ranked if e.measured and e.measured.is_backwards]
        if not shortcuts:
            return []
        return [
            f"In {self.summary.corpus.name}, a rule does clearly worse than chance on held-out "
            f"pairs: {self.titles_and_names(shortcuts)}. Either the corpus was filtered, or "
            "sentences that are much alike come with different labels. Both can hide a shortcut. "
            "To find out, score the rules on a separately written corpus; --eval does that."
        ]

    def _finding(self) -> str:
        summary, present = self.summary, self.summary.with_verdict(PRESENT)
        number = len(summary.ranked) - len(summary.with_verdict(NOT_CHECKED))
        checked = f"{count(number, 'shortcut')} checked"
        if summary.verdict == CLEAN:
            opening = "This corpus is clean" if self.is_own_corpus else "No rule carries over"
            return f"{opening}: of the {checked}, each is shown to gain under {self._tolerance()}."
        if not present:
            return f"Undecided: none of the {checked} is shown to be present."
        found = f"Of the {checked}, {len(present)} {'is' if len(present) == 1 else 'are'} present."
        if summary.verdict == MINOR:
            return f"{found} All gains are minor: each is shown to be under {self._tolerance()}."
        return f"{found} The strongest: {self.in_sentence(present[0].name)}."

    def _open_questions(self) -> list[str]:
        summary, sentences = self.summary, []
        undecided = summary.with_verdict(UNDECIDED)
        if below := [each for each in undecided if each.gain and each.gain.high < 0]:
            names = listed(self.in_sentence(each.name) for each in below)
            sentences.append(f"Clearly worse than chance, so it points the other way: {names}.")
        if undecided := [each for each in undecided if each not in below]:
            most = max(100 * each.gain.high for each in undecided if each.gain)
            sentences.append(
                f"For {count(len(undecided), 'undecided shortcut')}, a gain of up to {most:.1f} "
                "points cannot be ruled out."
            )
            if pairs := summary.pairs_to_decide(undecided):
                sentences.append(f"It would take about {pairs:,} pairs like these to decide.")
        for reason, unchecked in self.not_checked().items():
            names = listed(map(self.in_sentence, unchecked))
            sentences.append(f"Not checked, since {reason}: {names}.")
        return [*sentences, *self.rare_label_doubts()]

    def _meaning(self, each: Ranked) -> str:
        assert each.measured, "a shortcut that is present has a gain"
        meaning = self.views[each.name].meaning(each.measured)
        if rare := self.summary.names_of(each.measured.labels & self.summary.labels.rare):
            return f"{meaning} This gain counts {listed(rare)} too, since that makes it larger."
        return meaning

    def _hints(self, names: Sequence[str]) -> list[str]:
        """Which commands help with these shortcuts."""
        hints = [self.views[name].hint() for name in names]
        # Rarer words would take over from the give-aways, so those are not mended alone.
        needed = {*names, *(["baseline"] if "ngrams" in names else [])}
        encoder = own_lists(self.views[name] for name in names).get(ENCODER)
        known = [*SHORTCUTS, *([ENCODER] if encoder else [])]
        if built_in := [name for name in known if name in needed]:
            them = "this shortcut" if len(names) == 1 else "these shortcuts"
            command = f"bias-audit mend --only {','.join(built_in)}"
            command += f" --encoder {shlex.quote(encoder)}" if encoder else ""
            hints.insert(0, f"`{command}` removes {them} by dropping pairs.")
        if not needed.issubset(known):
            hints.append("In Python, `mend(cues=...)` removes a cue of your own by dropping pairs.")
        return list(filter(None, hints))

    def _tolerance(self) -> str:
        return points(self.summary.tolerance)

    def _record(self, each: Ranked) -> dict[str, Any]:
        corrected = in_points("gain_points_corrected", each.corrected_gain)
        del corrected["gain_points_corrected"]
        remedy = " ".join([self.views[each.name].remedy(), *self._hints([each.name])])
        is_explained = each.is_present and self.is_own_corpus
        return {
            "name": each.name,
            "title": self.title(each.name),
            "verdict": each.verdict,
            "present": each.is_present,
            **in_points("gain_points", each.gain),
            **corrected,
            "coverage": each.coverage,
            "log10_pvalue_holm": each.corrected and each.corrected.log10_pvalue,
            "pairs_to_decide": self.summary.pairs_to_decide([each]),
            "meaning": self._meaning(each) if is_explained else None,
            "remedy": remedy if is_explained else None,
        }


def _cells(each: Ranked) -> list[str]:
    if each.verdict == NOT_CHECKED:
        return [MISSING] * 3
    return [with_interval(each.gain), percent(each.coverage), pvalue(each.corrected)]


def points(number: float) -> str:
    return f"{number:g} point{'' if number == 1 else 's'}"

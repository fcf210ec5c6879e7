"""Negation and quantifiers, set against the cues of Dasgupta et al. 2018.

Each hypothesis comes with three premises, one for each label, so it tells nothing by itself. The
neutral one (`maybe`) gives another fact, as about a third person, or leaves the matter open with
"may", "unclear whether", "possibly" or "wanted to".
"""

import random
from collections.abc import Callable

from bias_audit.data.schemes import CONTRADICTION, ENTAILMENT, NEUTRAL, NLI
from bias_audit.probe.suites.suite import Heuristic, Item, Suite
from bias_audit.probe.suites.templates import Template, Templates, template
from bias_audit.probe.suites.words import NUMBERS, rows, scene, split

# Each group of slots takes one of its rows. Opposites are those that WordNet lists, since the
# antonym cue is defined by it.
_GROUPS = {
    "rich poor": rows("""
        rich poor, poor rich, happy unhappy, unhappy happy, strong weak, weak strong, fat thin,
        thin fat, popular unpopular, unpopular popular, honest dishonest, polite impolite
    """),
    # Everyone is one or the other. That is not so of guilty and innocent, nor of awake and asleep.
    "alive dead": rows("""
        alive dead, dead alive, present absent, absent present, married unmarried,
        unmarried married, armed unarmed, unarmed armed, insured uninsured, uninsured insured
    """),
    "north south": rows("north south, south north, east west, west east"),
    "cooks better worse": rows("""
        cooks better worse, drives worse better, writes better worse, swims worse better,
        earns more less, weighs less more, reads more less, travels less more
    """),
    "win lose": rows("win lose, lose win"),
    # Each word names a kind of the next one.
    "poodle dog animal": rows("""
        poodle dog animal, beagle dog animal, terrier dog animal, bulldog dog animal,
        stallion horse animal, baboon monkey animal, cobra snake animal, kitten cat animal,
        sedan car vehicle, limousine car vehicle, spaniel dog animal, rifle gun weapon,
        pistol gun weapon, saber sword weapon, cottage house building, cathedral church building
    """),
    "sign signed signing letter": rows("""
        sign signed signing letter, sell sold selling house, read read reading report,
        paint painted painting fence, cancel canceled canceling trip, burn burned burning diary,
        pay paid paying bill, wash washed washing car, enter entered entering building
    """),
}
_CITIES = split("Berlin Boston Cairo Chicago Dublin London Madrid Moscow Paris Rome Sydney Tokyo")


def _words(chooser: random.Random) -> dict[str, str]:
    words = scene(chooser)
    for slots, options in _GROUPS.items():
        words.update(zip(slots.split(), chooser.choice(options), strict=True))
    words["paris"], words["rome"] = chooser.sample(_CITIES, 2)
    numbers = sorted(chooser.sample(NUMBERS, 3), key=NUMBERS.index)
    words["low"], words["mid"], words["high"] = numbers
    return words


def _triple(kind: str, hypothesis: str, *, yes: str, maybe: str, no: str) -> Template:
    """A hypothesis, with premises that entail it, leave it open and contradict it."""
    types = [kind] * 3
    if kind in ("negation", "antonym", "no cue"):
        types = [f"{kind} entailed", "neutral", f"{kind} contradicted"]
    patterns = map(Item, (yes, maybe, no), [hypothesis] * 3, NLI.labels, types)
    return template(_words, *patterns)


def _upward(hypothesis: str, *, no: str) -> Template:
    """What holds of a poodle holds of a dog. What holds of an animal need not."""
    poodle, animal = (hypothesis.replace("{dog}", slot) for slot in ("{poodle}", "{animal}"))
    return _triple("upward", hypothesis, yes=poodle, maybe=animal, no=no)


def _downward(hypothesis: str, *, no: str) -> Template:
    """The reverse: who saw no animal saw no dog, but who saw no poodle may have seen one."""
    poodle, animal = (hypothesis.replace("{dog}", slot) for slot in ("{poodle}", "{animal}"))
    return _triple("downward", hypothesis, yes=animal, maybe=poodle, no=no)


_YOUNG = "[young|tall|bearded|married|famous]"  # not "retired": a retired chef is no chef
_TALLER = "[taller|older|richer|faster|stronger|heavier]"

TEMPLATES = {
    # Each pair has "not", and no antonym.
    "not either": _triple(
        "negation",
        "the {a} did not {thank} the {b}",
        yes="the {a} did not {thank} the {b} or the {c}",
        maybe="the {a} did not {thank} the {c}",
        no="the {a} {thanked} the {b} and the {c}",
    ),
    "failed to": _triple(
        "negation",
        "the {a} did not {sign} the {letter}",
        yes="the {a} [failed|forgot] to {sign} the {letter}",
        maybe="the {a} was [asked|told|advised] to {sign} the {letter}",
        no="the {a} [managed|remembered] to {sign} the {letter}",
    ),
    "elsewhere": _triple(
        "negation",
        "the {a} is not in {paris} at the moment",
        yes="the {a} is in {rome} at the moment",
        maybe="the {a} is in a {park} at the moment",
        no="the {a} is in {paris} at the moment",
    ),
    "double negation": _triple(
        "negation",
        "the {a} {thanked} the {b}",
        yes="it is not true that the {a} did not {thank} the {b}",
        maybe="it is not known whether the {a} {thanked} the {b}",
        no="it is not true that the {a} {thanked} the {b}",
    ),
    "other clause negated": _triple(
        "negation",
        "the {a} {sang}",
        yes="the {a} {sang}, but the {b} did not",
        maybe="the {b} {sang}, but the {c} did not",
        no="the {b} {sang}, but the {a} did not",
    ),
    "elimination": _triple(
        "negation",
        "the {a} {sang}",
        yes="either the {a} or the {b} {sang}, and it was not the {b}",
        maybe="either the {a} or the {b} {sang}, and it is not clear which",
        no="either the {a} or the {b} {sang}, and it was not the {a}",
    ),
    # Each pair has an antonym, and no negation.
    "converse comparison": _triple(
        "antonym",
        "the {a} {cooks} {better} than the {b}",
        yes="the {b} {cooks} {worse} than the {a}",
        maybe="the {c} {cooks} {worse} than the {a}",
        no="the {a} {cooks} {worse} than the {b}",
    ),
    "converse direction": _triple(
        "antonym",
        "the {a} lives {north} of the {b}",
        yes="the {b} lives {south} of the {a}",
        maybe="the {c} lives {south} of the {a}",
        no="the {a} lives {south} of the {b}",
    ),
    "converse verb": _triple(
        "antonym",
        "the {a} will {win} today's [final|match|duel] against the {b}",
        yes="the {b} will {lose} today's [final|match|duel] against the {a}",
        maybe="the {b} may {lose} today's [final|match|duel] against the {a}",
        no="the {a} will {lose} today's [final|match|duel] against the {b}",
    ),
    "other clause opposite": _triple(
        "antonym",
        "the {a} is {rich}",
        yes="the {a} is {rich}, and the {b} is {poor}",
        maybe="the {a} is [here|outside|Canadian], and the {b} is {poor}",
        no="the {b} is {rich}, and the {a} is {poor}",
    ),
    "false opposite": _triple(
        "antonym",
        "the {a} from {paris} is {alive}",
        yes="it is false that the {a} from {paris} is {dead}",
        maybe="it is unclear whether the {a} from {paris} is {dead}",
        no="it is true that the {a} from {paris} is {dead}",
    ),
    "change": _triple(
        "antonym",
        "the {a} is {rich} now",
        yes="the {a} was {poor} {mid} years ago, but is {rich} now",
        maybe="the {a} was {poor} {mid} years ago, and lives in {paris} now",
        no="the {a} was {rich} {mid} years ago, but is {poor} now",
    ),
    # No pair has a negation or an antonym.
    "swapped comparison": _triple(
        "no cue",
        "the {a} is " + _TALLER + " than the {b}",
        yes="the {a} is much " + _TALLER + " than the {b}",
        maybe="the {a} is much " + _TALLER + " than the {c}",
        no="the {b} is much " + _TALLER + " than the {a}",
    ),
    "chain": _triple(
        "no cue",
        "the {a} finished before the {c}",
        yes="the {a} finished before the {b}, who finished before the {c}",
        maybe="the {a} finished before the {b}, and so did the {c}",
        no="the {c} finished before the {b}, who finished before the {a}",
    ),
    "only": _triple(
        "no cue",
        "the {a} {thanked} the {b}",
        yes="only the {a} {thanked} the {b}",
        maybe="only one person {thanked} the {b}",
        no="only the {c} {thanked} the {b}",
    ),
    "except": _triple(
        "no cue",
        "the {a} {sang}",
        yes="everyone in the {park} {sang}, including the {a}",
        maybe="someone in the {park} {sang}, possibly the {a}",
        no="everyone in the {park} {sang}, except the {a}",
    ),
    # "At least" sets no upper bound: at least three may be ten, or all, or just three.
    "count": _triple(
        "no cue",
        "the {a} has at least {mid} [cousins|hats|keys|clients]",
        yes="the {a} has exactly {high} [cousins|hats|keys|clients]",
        maybe="the {a} has at least {low} [cousins|hats|keys|clients]",
        no="the {a} has exactly {low} [cousins|hats|keys|clients]",
    ),
    "prevented": _triple(
        "no cue",
        "the {a} {signed} the {letter}",
        yes="the {b} [got|forced] the {a} to {sign} the {letter}",
        maybe="the {b} [asked|urged] the {a} to {sign} the {letter}",
        no="the {b} [kept|prevented] the {a} from {signing} the {letter}",
    ),
    # Bare "some" is avoided wherever its hint of "not all" would change the label.
    "at least one": _triple(
        "quantifier",
        "at least one of the {a}s in the {park} {sang}",
        yes="[all|most|some] of the {a}s in the {park} {sang}",
        maybe="[all|most|some] of the {a}s in the {park} wanted to {sing}",
        no="none of the {a}s in the {park} {sang}",
    ),
    "all of": _triple(
        "quantifier",
        "all of the {a}s {thanked} the {b}",
        yes="[each|every one] of the {a}s {thanked} the {b}",
        maybe="at least {low} of the {a}s {thanked} the {b}",
        no="[only some|only half|not all] of the {a}s {thanked} the {b}",
    ),
    "not one of": _triple(
        "quantifier",
        "none of the {a}s {thanked} the {b}",
        yes="not one of the {a}s {thanked} the {b}",
        maybe="at least one of the {a}s did not {thank} the {b}",
        no="at least one of the {a}s {thanked} the {b}",
    ),
    "not all": _triple(
        "quantifier",
        "not all of the {a}s {thanked} the {b}",
        yes="{low} of the {a}s did not {thank} the {b}",
        maybe="at least {low} of the {a}s {thanked} the {b}",
        no="[each|every one] of the {a}s {thanked} the {b}",
    ),
    "most": _triple(
        "quantifier",
        "most of the {a}s {sang}",
        yes="[seven|eight|nine] of the [ten|eleven] {a}s {sang}",
        maybe="at least [two|three] of the [ten|eleven] {a}s {sang}",
        no="only [two|three] of the [ten|eleven] {a}s {sang}",
    ),
    "syllogism": _triple(
        "quantifier",
        "the {a} {sang}",
        yes="the {a} was in the {park}, and everyone in the {park} {sang}",
        maybe="the {a} was in the {park}, and at least one person in the {park} {sang}",
        no="the {a} was in the {park}, and nobody in the {park} {sang}",
    ),
    # A statement stays true when a word is made broader, or a detail is dropped.
    "affirmed": _upward(
        "the {a} [saw|drew|bought] a {dog}", no="the {a} never [saw|drew|bought] a {animal}"
    ),
    "some of": _upward(
        "some of the {a}s [saw|drew|bought] a {dog}",
        no="none of the {a}s [saw|drew|bought] a {animal}",
    ),
    "every": _upward(
        "every {a} [saw|drew|bought] a {dog}", no="not every {a} [saw|drew|bought] a {animal}"
    ),
    "at least": _upward(
        "at least {high} {a}s [saw|drew|bought] a {dog}",
        no="at most {low} {a}s [saw|drew|bought] a {animal}",
    ),
    "some with adjective": _triple(
        "upward",
        "some " + _YOUNG + " {a}s {sang}",
        yes="some " + _YOUNG + " {a}s from {paris} {sang}",
        maybe="some {a}s {sang}",
        no="no {a}s {sang}",
    ),
    "often": _triple(
        "upward",
        "the {a} often {sang} in the {park}",
        yes="the {a} often {sang} in the {park} with the {b}",
        maybe="the {a} often {sang}",
        no="the {a} never {sang}",
    ),
    # Here it stays true when a word is made narrower, or a detail is added. "Any" rules out the
    # reading in which "did not see an animal" is about one particular animal.
    "denied": _downward(
        "the {a} did not [see|draw|buy] any {dog}", no="the {a} did [see|draw|buy] a {poodle}"
    ),
    "none of": _downward(
        "none of the {a}s [saw|drew|bought] a {dog}",
        no="one of the {a}s [saw|drew|bought] a {poodle}",
    ),
    "every who": _downward(
        "every {a} who [draws|paints|photographs] a {dog} gets a prize",
        no="not every {a} who [draws|paints|photographs] a {poodle} gets a prize",
    ),
    "at most": _downward(
        "at most {low} {a}s [saw|drew|bought] a {dog}",
        no="at least {high} {a}s [saw|drew|bought] a {poodle}",
    ),
    "no with adjective": _triple(
        "downward",
        "no " + _YOUNG + " {a}s {sang}",
        yes="no {a}s {sang}",
        maybe="no " + _YOUNG + " {a}s from {paris} {sang}",
        no="some " + _YOUNG + " {a}s from {paris} {sang}",
    ),
    "never": _triple(
        "downward",
        "the {a} never {sang} in the {park}",
        yes="the {a} never {sang}",
        maybe="the {a} never {sang} in the {park} with the {b}",
        no="the {a} often {sang} in the {park} with the {b}",
    ),
}


def _cue(name: str, rule: str, misleads: Callable[[Item], bool]) -> Heuristic:
    return Heuristic(
        name,
        rule,
        CONTRADICTION,
        helps=lambda item: item.type == "no cue entailed",
        misleads=misleads,
    )


def _is_entailed_negation(item: Item) -> bool:
    """Without the `downward` pairs, which a model may fail by the generality heuristic."""
    is_negated = "not" in item.hypothesis.lower().split()
    return is_negated and item.label == ENTAILMENT and item.type != "downward"


SUITE = Suite(
    "Negation, antonyms and quantifiers, where the usual cues point the right way and the wrong.",
    Templates(TEMPLATES, draws=11),
    # A heuristic's two sets have the same label, so a mere lean to one label cancels out.
    (
        _cue("negation", "a negation in the hypothesis means contradiction", _is_entailed_negation),
        _cue(
            "antonym",
            "an antonym means contradiction",
            lambda item: item.type == "antonym entailed",
        ),
        Heuristic(
            "generality",
            "a more general hypothesis is always entailed",
            ENTAILMENT,
            helps=lambda item: item.type == "upward" and item.label == NEUTRAL,
            misleads=lambda item: item.type == "downward" and item.label == NEUTRAL,
        ),
    ),
)

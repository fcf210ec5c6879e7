"""Pairs that differ in one word, after Glockner et al. 2018.

Each hypothesis comes with three premises, one for each label, so it tells nothing by itself. Each
frame speaks of one definite thing: "saw a dog" would not rule out "saw a cat", but "the first
thing she saw was a dog" does.
"""

import random
from collections.abc import Callable, Sequence

from bias_audit.data.schemes import ENTAILMENT, NLI
from bias_audit.probe.suites import lexicon
from bias_audit.probe.suites.suite import Heuristic, Item, Suite
from bias_audit.probe.suites.templates import Template, Templates, template
from bias_audit.probe.suites.words import NUMBERS, scene

# Draws the hypothesis's word, then words that entail it, leave it open and contradict it.
Swaps = Callable[[random.Random], Sequence[str]]
Rows = Sequence[Sequence[str]]

_NUMBER_TYPES = ("number",) * 3


def _swapped(frame: str, swaps: Swaps, types: Sequence[str]) -> Template:
    """The word that changes takes the place of `_`. There is one type for each label."""

    def words(chooser: random.Random) -> dict[str, str]:
        return scene(chooser) | dict(zip(("word", *NLI.labels), swaps(chooser), strict=True))

    def with_slot(slot: str) -> str:
        return frame.replace("_", "{" + slot + "}")

    patterns = (
        Item(with_slot(label), with_slot("word"), label, type_)
        for label, type_ in zip(NLI.labels, types, strict=True)
    )
    return template(words, *patterns)


def _kind_example_rival(chooser: random.Random, kinds: Rows) -> tuple[str, str, str]:
    kind, example = chooser.choice([(row[0], each) for row in kinds for each in row[1:]])
    return kind, example, chooser.choice([row[0] for row in kinds if row[0] != kind])


def _kinds(frame: str, taxonomy: lexicon.Taxonomy) -> Template:
    def swaps(chooser: random.Random) -> Sequence[str]:
        broad = chooser.choice(list(taxonomy))
        kind, example, rival = _kind_example_rival(chooser, taxonomy[broad])
        return kind, example, broad, rival

    return _swapped(frame, swaps, ("broader", "narrower", "exclusive"))


def _alternatives(frame: str, kinds: Rows, entailed_type: str, unrelated: str) -> Template:
    def swaps(chooser: random.Random) -> Sequence[str]:
        kind, example, rival = _kind_example_rival(chooser, kinds)
        return kind, example, chooser.choice(unrelated.split()), rival

    return _swapped(frame, swaps, (entailed_type, "unrelated", "exclusive"))


def _opposites(frame: str, entries: Rows, unrelated: str) -> Template:
    def swaps(chooser: random.Random) -> Sequence[str]:
        word, synonym, antonym = chooser.choice(entries)
        return word, synonym, chooser.choice(unrelated.split()), antonym

    return _swapped(frame, swaps, ("synonym", "unrelated", "antonym"))


def _exact(frame: str, numbers: Rows, vague: str) -> Template:
    def swaps(chooser: random.Random) -> Sequence[str]:
        (word, digits), other = chooser.sample(numbers, 2)
        return word, digits, chooser.choice(vague.split()), chooser.choice(other)

    return _swapped(frame, swaps, _NUMBER_TYPES)


def _bound(frame: str, side: str, other_side: str, weak_to_strong: Sequence[str]) -> Template:
    def swaps(chooser: random.Random) -> Sequence[str]:
        weak, number, strong = sorted(chooser.sample(weak_to_strong, 3), key=weak_to_strong.index)
        bounds = [(side, number), (side, strong), (side, weak), (other_side, number)]
        return [" than ".join(bound) for bound in bounds]

    return _swapped(frame, swaps, _NUMBER_TYPES)


_DAY = "[Monday|Tuesday|Wednesday|Thursday|Friday|Saturday|Sunday]"

TEMPLATES = {
    "animals": _kinds(
        "the first thing that the {a} [saw|drew|photographed|painted] was a _", lexicon.ANIMALS
    ),
    "plants": _kinds(
        "the [first|last] thing that the {a} [watered|drew|photographed|painted] was a _",
        lexicon.PLANTS,
    ),
    "vehicles": _kinds(
        "the {a}'s [first|second|latest|best] [purchase|prize] was a _", lexicon.VEHICLES
    ),
    "clothes": _kinds("the only thing that the {a} gave the {b} was a _", lexicon.CLOTHES),
    "weapons": _kinds(
        "the [oldest|newest|rarest|finest] item in the {a}'s collection is a _", lexicon.WEAPONS
    ),
    "drinks": _kinds("the {a}'s [glass|cup|bottle|mug|jug|pitcher] holds only _", lexicon.DRINKS),
    "foods": _kinds("the only thing that the {a} bought on " + _DAY + " was _", lexicon.FOODS),
    "countries": _kinds(
        "the {a}['s mother|'s father|'s wife|'s husband|] was born in _", lexicon.COUNTRIES
    ),
    "colors": _alternatives(
        "the {a}'s [car|coat|tent|boat|sofa|scarf|bicycle] is completely _",
        lexicon.COLORS,
        "broader",
        unrelated="new dry clean",
    ),
    "things": _alternatives(
        "the last thing that the {a} [bought|sold|ordered] was a _",
        lexicon.THINGS,
        "synonym",
        unrelated="bargain gift",
    ),
    "feelings": _opposites(
        "the {a} was _ at the end of the [meeting|trip|day|concert|interview]",
        lexicon.FEELINGS,
        unrelated="thirsty outside barefoot upstairs",
    ),
    "traits": _opposites(
        "the {a} who {thanked} the {b} is _",
        lexicon.TRAITS,
        unrelated="tall married blond Canadian",
    ),
    "qualities": _opposites(
        "the {a}'s [bag|carpet|vase|jacket|necklace] is _",
        lexicon.QUALITIES,
        unrelated="brown green Italian insured",
    ),
    "lessons": _opposites(
        "the {a}'s first [lesson|class|course|exam] was _",
        lexicon.OF_LESSONS,
        unrelated="recorded yesterday indoors online",
    ),
    "streets": _opposites(
        "the [street|road|avenue|lane] where the {a} [lives|works] is _",
        lexicon.OF_STREETS,
        unrelated="old famous nearby",
    ),
    "attitudes": _opposites(
        "the {a} _ the {b}'s [plan|proposal|design]",
        lexicon.ATTITUDES,
        unrelated="printed mentioned received photographed",
    ),
    "manners": _opposites(
        "the {a} answered the {b}'s first question _",
        lexicon.MANNERS,
        unrelated="yesterday outside today upstairs",
    ),
    "duration": _exact(
        "the {a}'s [trip|illness|course|vacation] lasted _ [days|weeks] in all",
        lexicon.CARDINALS,
        vague="multiple",
    ),
    "parts": _exact(
        "the {a}'s [house|apartment|office|cabin|shop] has _ [rooms|windows] in all",
        lexicon.CARDINALS,
        vague="multiple",
    ),
    "floor": _exact(
        "the {a}'s [desk|bedroom|locker|kitchen|seat] is on the _ floor",
        lexicon.ORDINALS,
        vague="busiest quietest warmest",
    ),
    "more than": _bound("the {a} owns _ [books|shirts|hats|pens]", "more", "fewer", NUMBERS),
    "fewer than": _bound(
        "the {a} made _ [calls|trips|mistakes|speeches]", "fewer", "more", NUMBERS[::-1]
    ),
}

SUITE = Suite(
    "Sentences that differ in one word, after Glockner et al. 2018.",
    Templates(TEMPLATES, draws=18),
    (
        # Both sets are neutral, so a model that merely leans to one label shows no difference.
        Heuristic(
            "related words",
            "a word entails any word that is close to it in meaning",
            ENTAILMENT,
            helps=lambda item: item.type == "unrelated",
            misleads=lambda item: item.type == "narrower",
        ),
    ),
)

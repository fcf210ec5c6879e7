"""Pairs that differ in one word, after Glockner et al. 2018.

Each hypothesis comes with three premises, one for each label, so it tells nothing by itself. Each
frame speaks of one definite thing: "saw a dog" would not rule out "saw a cat", but "the first
thing she saw was a dog" does. The comments on the words say what a label depends on.
"""

import random
from collections.abc import Callable, Sequence

from bias_audit.data.schemes import ENTAILMENT, NLI
from bias_audit.probe.suites.suite import Heuristic, Item, Suite
from bias_audit.probe.suites.templates import Template, Templates, template
from bias_audit.probe.suites.words import NUMBERS, rows, scene

# A broad word, and the kinds under it. Nothing is of two kinds at once. In each row the first word
# names the kind, and the others, if there are any, are examples of it.
Taxonomy = dict[str, list[list[str]]]

ANIMALS = {
    "animal": rows("""
        dog poodle beagle terrier spaniel bulldog greyhound, horse stallion mare, cat kitten,
        bird parrot pigeon sparrow owl eagle, fish salmon trout goldfish, monkey baboon,
        snake python cobra rattlesnake, insect beetle ant grasshopper, rabbit, frog
    """)
}
# In everyday English a tree may not count as a plant, a hat as a garment, nor a boat as a vehicle.
# A cactus has flowers, some call a pickup a car, and a sweatshirt is both a shirt and a sweater.
PLANTS = {"plant": rows("flower tulip daisy rose daffodil lily orchid sunflower, fern, pine")}
VEHICLES = {
    "vehicle": rows("car sedan limousine convertible hatchback, bus, tractor, bicycle, motorcycle")
}
CLOTHES = {
    "garment": rows("""
        coat raincoat overcoat, skirt miniskirt, sweater cardigan pullover, hat, glove, sock
    """)
}
WEAPONS = {
    "weapon": rows("gun rifle pistol revolver shotgun musket, sword saber rapier, axe, spear")
}
DRINKS = {
    "liquid": rows("""
        wine champagne merlot chardonnay, beer lager ale, coffee espresso, soda cola, milk, tea
    """)
}
FOODS = {
    "food": rows("""
        meat beef pork ham bacon veal, cheese cheddar mozzarella brie, bread sourdough,
        pasta spaghetti macaroni, candy licorice toffee, rice, fruit
    """)
}
COUNTRIES = {
    "Europe": rows("""
        France Paris Lyon, Spain Madrid Barcelona, Germany Berlin Munich, Italy Rome Milan
    """),
    "Asia": rows("Japan Tokyo Osaka, China Beijing Shanghai, India Delhi Mumbai, Thailand Bangkok"),
    "Africa": rows("Kenya Nairobi, Nigeria Lagos, Morocco Casablanca"),
}
COLORS = rows("red scarlet crimson, blue azure navy, green, gray, yellow, black, white")

# Two names for one thing. No two rows can name the same thing.
THINGS = rows("""
    sofa couch, car automobile, phone telephone, fridge refrigerator, television TV, bike bicycle,
    photo photograph, violin fiddle, plane airplane, microphone mic, bucket pail
""")

# A word, one that means the same or more, and one that rules it out. A near synonym will not do:
# what is simple may not be easy, and who is anxious may be eager and not nervous.
FEELINGS = rows("""
    happy glad sad, happy joyful unhappy, sad sorrowful happy, afraid scared fearless,
    nervous jittery calm, calm serene nervous, tired weary energetic, sick ill healthy,
    angry furious pleased, surprised astonished unsurprised
""")
TRAITS = rows("""
    rich wealthy poor, poor impoverished rich, smart intelligent stupid, polite courteous rude,
    impolite rude polite, brave courageous cowardly, dishonest deceitful honest, thin skinny fat,
    famous renowned unknown, old elderly young, lazy slothful hardworking, careful cautious careless
""")
QUALITIES = rows("""
    big large small, small tiny big, cheap inexpensive expensive, expensive costly cheap,
    dirty filthy clean, clean spotless dirty, wet soaked dry, ugly hideous beautiful,
    beautiful gorgeous ugly, strong sturdy flimsy, real genuine fake, fake counterfeit genuine
""")
OF_LESSONS = rows("""
    easy effortless difficult, difficult hard easy, short brief long, long lengthy short,
    strange odd normal, boring dull interesting, interesting fascinating boring,
    important crucial trivial, useful helpful useless, good excellent bad, bad terrible good
""")
OF_STREETS = rows("""
    quiet silent noisy, noisy loud quiet, wide broad narrow, unsafe dangerous safe,
    empty deserted crowded, crowded packed empty,
    flat level steep, winding twisting straight
""")
ATTITUDES = rows("""
    supported backed opposed, opposed resisted supported, rejected refused accepted,
    hated detested loved, loved adored hated, allowed permitted prohibited, forbade banned allowed,
    approved authorized rejected, understood comprehended misunderstood, kept retained discarded
""")
MANNERS = rows("""
    quickly rapidly slowly, quietly softly loudly, carefully cautiously carelessly,
    happily joyfully sadly, correctly accurately incorrectly, wrongly incorrectly correctly,
    politely courteously rudely, dishonestly deceitfully honestly, calmly serenely nervously,
    reluctantly unwillingly eagerly
""")

CARDINALS = rows("three 3, four 4, five 5, six 6, seven 7, eight 8")
ORDINALS = rows("third 3rd, fourth 4th, fifth 5th, sixth 6th, seventh 7th, eighth 8th, ninth 9th")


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


def _kinds(frame: str, taxonomy: Taxonomy) -> Template:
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
        "the first thing that the {a} [saw|drew|photographed|painted] was a _", ANIMALS
    ),
    "plants": _kinds(
        "the [first|last] thing that the {a} [watered|drew|photographed|painted] was a _",
        PLANTS,
    ),
    # The broad word leaves the kind open: a vehicle may be a car, or a bus.
    "vehicles": _kinds("the {a}'s [first|second|latest|best] [purchase|prize] was a _", VEHICLES),
    "clothes": _kinds("the only thing that the {a} gave the {b} was a _", CLOTHES),
    "weapons": _kinds(
        "the [oldest|newest|rarest|finest] item in the {a}'s collection is a _", WEAPONS
    ),
    "drinks": _kinds("the {a}'s [glass|cup|bottle|mug|jug|pitcher] holds only _", DRINKS),
    "foods": _kinds("the only thing that the {a} bought on " + _DAY + " was _", FOODS),
    "countries": _kinds(
        "the {a}['s mother|'s father|'s wife|'s husband|] was born in _", COUNTRIES
    ),
    "colors": _alternatives(
        "the {a}'s [car|coat|tent|boat|sofa|scarf|bicycle] is completely _",
        COLORS,
        "broader",
        unrelated="new dry clean",
    ),
    "things": _alternatives(
        "the last thing that the {a} [bought|sold|ordered] was a _",
        THINGS,
        "synonym",
        unrelated="bargain gift",
    ),
    "feelings": _opposites(
        "the {a} was _ at the end of the [meeting|trip|day|concert|interview]",
        FEELINGS,
        unrelated="thirsty outside barefoot upstairs",
    ),
    "traits": _opposites(
        "the {a} who {thanked} the {b} is _",
        TRAITS,
        unrelated="tall married blond Canadian",
    ),
    "qualities": _opposites(
        "the {a}'s [bag|carpet|vase|jacket|necklace] is _",
        QUALITIES,
        unrelated="brown green Italian insured",
    ),
    "lessons": _opposites(
        "the {a}'s first [lesson|class|course|exam] was _",
        OF_LESSONS,
        unrelated="recorded yesterday indoors online",
    ),
    "streets": _opposites(
        "the [street|road|avenue|lane] where the {a} [lives|works] is _",
        OF_STREETS,
        unrelated="old famous nearby",
    ),
    # One can print, mention or receive a plan, and reject it or not.
    "attitudes": _opposites(
        "the {a} _ the {b}'s [plan|proposal|design]",
        ATTITUDES,
        unrelated="printed mentioned received photographed",
    ),
    "manners": _opposites(
        "the {a} answered the {b}'s first question _",
        MANNERS,
        unrelated="yesterday outside today upstairs",
    ),
    "duration": _exact(
        "the {a}'s [trip|illness|course|vacation] lasted _ [days|weeks] in all",
        CARDINALS,
        vague="multiple",
    ),
    "parts": _exact(
        "the {a}'s [house|apartment|office|cabin|shop] has _ [rooms|windows] in all",
        CARDINALS,
        vague="multiple",
    ),
    "floor": _exact(
        "the {a}'s [desk|bedroom|locker|kitchen|seat] is on the _ floor",
        ORDINALS,
        vague="busiest quietest warmest",
    ),
    # Fewer than two is fewer than three; fewer than four may be, or not. The tests redo the sums.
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

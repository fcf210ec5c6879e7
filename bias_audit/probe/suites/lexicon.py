"""Words and how they relate, for the lexical suite. The comments say what a label depends on."""

from bias_audit.probe.suites.words import rows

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

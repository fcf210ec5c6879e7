"""The recall of near-duplicates on planted edits, their false matches, and the time taken."""

import json
import random
import re
import resource
import sys
import unicodedata
from itertools import islice

from make_corpus import corpus_file
from measure import arguments, run
from tabulate import tabulate

from bias_audit import read_corpus
from bias_audit.data.matching import is_leaked, matches
from bias_audit.data.tokens import tokenize

CORPORA = {
    "SNLI": ("snli/train_mixed_132k.jsonl.gz", "snli/snli_1.0_dev.jsonl.gz"),
    "MRPC": ("tasks/mrpc_train.tsv.gz", "tasks/mrpc_test.tsv.gz"),
    "QQP": ("tasks/qqp_dev.tsv.gz", None),
    "OCNLI": ("corpora/ocnli_dev.json", None),
}
PLANTED = 2000
SPLITS = (10, 20, 40, 80)
chooser = random.Random(0)


def at_a_word(change):
    """An edit that puts `change(word)` in the place of one word, as white space divides them.

    In a sentence with no space, such as a Chinese one, each character is a word.
    """

    def edit(sentence):
        words = sentence.split() if sentence.isascii() or " " in sentence else list(sentence)
        index = chooser.randrange(len(words))
        return " ".join([*words[:index], change(words[index]), *words[index + 1 :]]).strip() or "x"

    return edit


def mistyped(word):
    index = chooser.randrange(len(word))
    return word[:index] + chooser.choice("abcdefghijklmnopqrstuvwxyz") + word[index + 1 :]


def with_marks_as(text):
    """An edit that puts this text in the place of all but letters, digits and spaces."""
    return lambda sentence: re.sub(r"[^\w\s]|_", text, sentence).strip() or sentence


def curled(sentence):
    return unicodedata.normalize("NFD", sentence.translate(str.maketrans("'\"-", "’”–")))


def on_both_sides(edit):
    return lambda p, h: (edit(p), edit(h))


def on_one_side(edit):
    return lambda p, h: (edit(p), h) if chooser.random() < 0.5 else (p, edit(h))


added = at_a_word(lambda word: f"really {word}")
replaced = at_a_word(lambda word: "thing")
stripped = with_marks_as("")
RETYPINGS = {
    "in capitals": on_both_sides(str.upper),
    "punctuation and symbols stripped": on_both_sides(stripped),
    "punctuation and symbols made spaces": on_both_sides(with_marks_as(" ")),
    "tokenised": on_both_sides(lambda sentence: " ".join(tokenize(sentence))),
    "curly quotes, dashes and NFD": on_both_sides(curled),
}
EDITS = RETYPINGS | {
    "stripped, and a word added": lambda p, h: (stripped(p), added(stripped(h))),
    "a word added": on_one_side(added),
    "a word removed": on_one_side(at_a_word(lambda word: "")),
    "a word replaced": on_one_side(replaced),
    "a letter mistyped": on_one_side(at_a_word(mistyped)),
    "a word replaced in each sentence": lambda p, h: (replaced(p), replaced(h)),
    "swapped, and a word added": lambda p, h: (h, added(p)),
    "two words added to one sentence": on_one_side(lambda sentence: added(added(sentence))),
}


def leaked(pairs, training):
    flags = is_leaked(read_corpus([(*pair, "neutral") for pair in pairs]), training)
    return f"{flags.mean():.1%} ({flags.sum():,})"


def same(pairs, training):
    flags = matches(read_corpus([(*pair, "neutral") for pair in pairs]), training)["same_pair"]
    return f"{flags.mean():.1%} ({flags.sum():,})"


def recall_and_false_matches(training, held_out):
    pairs = chooser.sample(list(zip(training.premises, training.hypotheses, strict=True)), PLANTED)
    found = {
        name: leaked([edit(*pair) for pair in pairs], training) for name, edit in EDITS.items()
    }
    for name, edit in RETYPINGS.items():
        found[f"as the same pair: {name}"] = same([edit(*pair) for pair in pairs], training)
    # Both sentences are in the corpus, but were not written for each other.
    crossed = [(p, h) for (p, _), (_, h) in zip(pairs, [*pairs[1:], pairs[0]], strict=True)]
    found["false: sentences of two pairs"] = leaked(crossed, training)
    if held_out:
        unedited = zip(held_out.premises, held_out.hypotheses, strict=True)
        found["the published held-out split"] = leaked(unedited, training)
    return found


def cost(*command):
    def used():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before, whole = used(), run([sys.executable, "-m", "bias_audit", *command])
    return used() - before, whole.seconds, whole.gigabytes


def median_costs(commands, rounds):
    runs = [[cost(*command) for command in commands] for _ in range(rounds)]
    return [sorted(costs)[len(costs) // 2] for costs in zip(*runs, strict=True)]


def show_times(options):
    train, test = corpus_file(options.data, options.scratch), options.scratch / "leaky_test.jsonl"
    with train.open() as lines:  # the hard case: every pair is a near-duplicate
        rows = map(json.loads, islice(lines, 0, None, 55))
        test.write_text(
            "".join(json.dumps(row | {"sentence2": added(row["sentence2"])}) + "\n" for row in rows)
        )
    commands = {"overlap": ["overlap", train], "leakage": ["leakage", train, "--eval", test]}
    if options.split:
        commands["report"] = ["report", train]
        commands["split"] = ["split", train, "-o", options.scratch / "splits", "--overwrite"]
    medians = median_costs(commands.values(), options.rounds)
    rows = [[name, *c, c[0] / medians[0][0]] for name, c in zip(commands, medians, strict=True)]
    headers = ["", "CPU seconds", "Seconds", "GB", "CPU / overlap"]
    print(tabulate(rows, headers, "github", floatfmt=".2f"), end="\n\n", flush=True)


def show_scaling(options):
    """Splits that are drawn from one pool, so that every two share pairs and sentences."""
    with corpus_file(options.data, options.scratch).open() as lines:
        pool = list(islice(lines, 100_000))
    train, evals = options.scratch / "leaky_train.jsonl", []
    train.write_text("".join(pool[:40_000]))
    for number in range(SPLITS[-1]):
        evals += ["--eval", options.scratch / f"leaky_eval_{number}.jsonl"]
        evals[-1].write_text("".join(chooser.sample(pool, 5_000)))
    commands = [["leakage", train, *evals[: 2 * number], "--format", "json"] for number in SPLITS]
    costs = median_costs(commands, options.rounds)
    rows = [
        [number, *own, own[0] / number / (costs[0][0] / SPLITS[0])]
        for number, own in zip(SPLITS, costs, strict=True)
    ]
    headers = ["Splits", "CPU seconds", "Seconds", "GB", f"CPU per split / that with {SPLITS[0]}"]
    print(tabulate(rows, headers, "github", floatfmt=".2f"), end="\n\n", flush=True)


def show_recall(data):
    chooser.seed(0)
    columns = [
        recall_and_false_matches(*(name and read_corpus(data / name) for name in files))
        for files in CORPORA.values()
    ]
    table = [[edit, *(column.get(edit) for column in columns)] for edit in columns[0]]
    print(tabulate(table, ["Found as leaked", *CORPORA], "github"))


if __name__ == "__main__":
    options = arguments(__doc__, "--split")
    show_times(options)  # first, since a child's peak memory starts from its parent's
    show_scaling(options)
    show_recall(options.data)

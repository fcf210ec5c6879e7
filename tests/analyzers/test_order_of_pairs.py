"""A pair keeps its features, whatever the order of the files, rows and corpora around it."""

import random

import numpy as np
import pytest
from helpers import LABELS, C, E
from hypothesis import given, settings
from hypothesis import strategies as st

import bias_audit
from bias_audit import BiasAuditError, probe
from bias_audit.analyzers.selection import shortcuts_of
from bias_audit.analyzers.shortcut import CategoryShortcut, NumericShortcut, Options
from bias_audit.data.corpus import concatenate
from bias_audit.reporting.choosing import own_values

COMMON = ["the", "The", "a", "not", "hot", "cold", "man", "7", ",", "!"]
CUES = {"flag": lambda p, h: "man" in h, "number": lambda p, h: len(h) - len(p)}


def rows_of(generator, size):
    words = [*COMMON * 20, *(f"w{n}" for n in range(200))]
    for _ in range(size):
        premise = generator.choices(words, k=generator.randint(3, 8))
        added = generator.choices(words, k=generator.randint(0, 3))
        hypothesis = premise[: generator.randint(1, 3)] + added
        yield " ".join(premise), " ".join(hypothesis), generator.choice(LABELS)


def features_of(shortcut, order):
    """For the pairs in this order. Columns have no fixed order, so tables are compared by how
    many features each two pairs share.
    """
    if isinstance(shortcut, CategoryShortcut):
        values = shortcut.values if isinstance(shortcut, NumericShortcut) else shortcut.categories
        return [values[order].tolist(), shortcut.categories[order].tolist()]
    tables = [each[order].toarray().astype(float) for each in shortcut.indicators()]
    assert tables
    return [(each @ each.T).tolist() for each in tables]


def features_by_pair(files, others, generator):
    """Of every shortcut on a training corpus, on its join with others, and on a part of that."""

    def shuffled(items):
        return generator.sample(items, len(items))

    training = bias_audit.read_corpus(
        [bias_audit.read_corpus(shuffled(f)) for f in shuffled(files)]
    )
    others = [bias_audit.read_corpus(shuffled(rows)) for rows in others]
    joined = concatenate(shuffled([training, *others]))
    part = joined.take(np.array([label != E for label in joined.labels]))
    shortcuts = shortcuts_of(training, Options(), own_values(CUES, training, *others))
    found = {}
    for place, corpus in {"training": training, "joined": joined, "part": part}.items():
        pairs = list(zip(corpus.premises, corpus.hypotheses, strict=True))
        order = sorted(range(len(pairs)), key=pairs.__getitem__)
        found |= {(place, name): features_of(s.on(corpus), order) for name, s in shortcuts.items()}
        assert found[place, "number"][0] == [CUES["number"](*pairs[i]) for i in order]
        assert found[place, "flag"][0] == [CUES["flag"](*pairs[i]) for i in order]
    return found


@settings(max_examples=10)
@given(st.integers(0, 2**32))
def test_no_order_changes_a_pairs_features(seed):
    generator = random.Random(seed)
    files, others = ([list(rows_of(generator, size)) for size in (20, 30)] for _ in range(2))
    first, second = (features_by_pair(files, others, generator) for _ in range(2))
    assert [key for key in first if first[key] != second[key]] == []


def test_content_words_mean_the_same_in_a_scored_corpus():
    training = bias_audit.read_corpus([(f"the p{n}", f"the h{n}", E) for n in range(30)])
    scored = bias_audit.read_corpus([(f"the dog p{n}", "the dog sits", E) for n in range(30)])
    content = shortcuts_of(training, Options())["content"]
    assert set(content.on(scored).values) == {1 / 2}
    assert set(content.on(concatenate([scored, training])).values[:30]) == {1 / 2}


def marked(name, size):
    """Three quarters of the pairs with an x are contradictions, and a quarter of the others."""
    marks = random.Random(name).sample(
        [(x, n % 4 > 0) for x in (0, 1) for n in range(size)], 2 * size
    )
    return [
        (f"{name} p{n}", f"{name} h{n}" + " x" * x, C if x == follows else E)
        for n, (x, follows) in enumerate(marks)
    ]


@pytest.mark.parametrize("cue", [lambda p, h: "x" in h, lambda p, h: 2.5 * h.count("x")])
def test_an_own_cue_is_mended_in_a_test_corpus(cue):
    test, training = marked("dev", 200), marked("train", 400)
    result = bias_audit.mend(test, trained_on=training, only="mark", cues={"mark": cue})
    proof = result.to_dict()["proof"]
    assert proof["original"]["shortcuts"][0]["gain_points"] == pytest.approx(25)
    kept = result.kept
    is_contradiction, has_x = kept.iloc[:, 2] == C, kept.iloc[:, 1].str.contains("x")
    assert abs(is_contradiction[has_x].mean() - is_contradiction[~has_x].mean()) < 0.15


def test_one_list_of_values_does_not_serve_two_corpora_of_one_size():
    test, training = marked("dev", 20), marked("train", 20)
    answers, cues = probe.load_predictions([E] * 40), {"mark": ["x" in h for _, h, _ in test]}
    with pytest.raises(BiasAuditError, match="must be a function, or a tuple"):
        probe.evaluate(answers, test, trained_on=training, cues=cues)

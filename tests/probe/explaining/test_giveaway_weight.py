import math
from collections import Counter

import explain_verdicts
import numpy as np
import pytest
import scipy.stats
from helpers import LABELS, TRIPLES, C, E, N
from weighted_words import WeightedWords

from bias_audit import probe, read_corpus
from bias_audit.probe.explaining.giveaway_weight import weigh_giveaways
from bias_audit.probe.explaining.words import Sentence, words_in

# In 30 pairs each, "no" and "n't" mark contradictions, and x, y and z nothing; "the" is in all 300.
TRAINING = read_corpus(
    [
        (f"p{n}{label}", f"the h{n}{label} {extra}", label)
        for n in range(100)
        for label in LABELS
        for extra in [
            ("xyz"[n // 10] if n < 30 else "")
            + (" no" * (30 <= n < 60) + " isn't" * (60 <= n < 90)) * (label == C)
            + " is" * (60 <= n < 90) * (label != C)
        ]
    ]
)


def weighed(*hypotheses, label=C):
    """Each hypothesis lists its words from the least important to the most."""
    sentences = []
    for text in hypotheses:
        words = words_in(text)
        spans = [range(i, i + 1) for i in range(len(words))]
        sentences.append(Sentence(text, words, np.arange(len(words)) / 10, spans))
    rows = weigh_giveaways(sentences, [label] * len(sentences), TRAINING.scheme, TRAINING)
    return {row.label: row for row in rows}


def test_the_difference_in_standing_and_its_t_test():
    row = weighed("x y z isn't no", "x z y No isn't", "y x z the no")[C]
    # Standings go from 0 to 1 in quarters. "the" is ten times as frequent, so it is no match.
    giveaways, others = [11 / 12, 7 / 8], [1 / 12, 1 / 4, 5 / 12]
    assert (row.in_training, row.giveaways.words, row.other_words.words) == (2, 2, 3)
    assert row.giveaways.standing == pytest.approx(np.mean(giveaways))
    assert row.other_words.standing == pytest.approx(0.25)
    assert row.other_words.importance == pytest.approx(0.1)
    # Student's error, widened by one imagined occurrence beside the give-aways' five.
    difference = np.mean(giveaways) - 0.25
    error = math.hypot(difference / scipy.stats.ttest_ind(giveaways, others).statistic, 1 / 6)
    assert 10**row.test.log10_pvalue == pytest.approx(2 * scipy.stats.t.sf(difference / error, 3))
    assert row.size.low == pytest.approx(difference - scipy.stats.t.ppf(0.975, 3) * error)


def test_a_giveaway_counts_only_where_its_label_was_predicted():
    rows = weighed(*["x y z no"] * 50, label=N)
    assert (rows[C].giveaways, rows[C].verdict) == (None, "undecided")
    assert rows[N].verdict == "not_checked"


def test_giveaways_that_weigh_less_do_not_count_as_weighing_more():
    rows = weighed(*["no isn't x y z", "isn't no z y x"] * 20)
    assert rows[C].size.high < 0
    assert rows[C].verdict == "absent"


@pytest.fixture(scope="module")
def planted():
    source = explain_verdicts.Planted(0)
    return source, source.draw(300)


def test_a_model_that_follows_the_planted_words_is_caught(planted):
    source, pairs = planted
    votes = {word: (label, 5) for label, words in source.giveaways.items() for word in words}
    result = probe.explain(WeightedWords(**votes), pairs, sample=300, trained_on=source.training)
    found = result.to_dict()
    assert [row["verdict"] for row in found["giveaways"]["labels"]] == ["present"] * 3
    assert found["giveaways"]["difference"]["low"] > 0.3
    assert "weigh more than other words" in " ".join(result.render().split())
    for label in LABELS:
        first = next(word for word in found["words"] if word["label"] == label)
        assert first["word"] in source.giveaways[label]


def test_a_model_that_ignores_the_words_shows_no_sign(planted):
    source, pairs = planted
    votes = {premise: (label, 5) for premise, _, label in pairs}
    result = probe.explain(WeightedWords(**votes), pairs, sample=300, trained_on=source.training)
    assert result.to_dict()["giveaways"]["verdict"] == "absent"


def test_no_sign_on_the_whole_names_the_labels_that_are_left_open(planted):
    source, pairs = planted
    model = WeightedWords(p=(C, 5))  # it never predicts the other two
    always = [("p", hypothesis, label) for _, hypothesis, label in pairs]
    shown = probe.explain(model, always, sample=300, trained_on=source.training).render()
    assert "For entailment or neutral alone it cannot be told." in " ".join(shown.split())


@pytest.mark.parametrize("format", ["text", "html"])
def test_a_few_chosen_pairs_leave_it_undecided(planted, format):
    source, pairs = planted
    result = probe.explain(WeightedWords(), pairs, row=range(1, 16), trained_on=source.training)
    assert result.to_dict()["giveaways"]["verdict"] == "undecided"
    shown = " ".join(result.render(format).split())
    assert "It cannot be told whether" in shown
    assert "There is no sign" not in shown
    assert "not a random sample" in shown


def test_a_tiny_training_corpus_is_not_said_to_have_no_giveaways():
    result = probe.explain(WeightedWords(), TRIPLES, trained_on=TRIPLES)
    assert result.to_dict()["giveaways"]["verdict"] == "not_checked"
    assert "does not mean that none does" in " ".join(result.render().split())


def test_a_two_way_model_meets_the_giveaways_of_three_labels():
    class TwoWay(WeightedWords):
        label_names = (E, "not_entailment")

    pairs = [("p", f"{order} no", C) for order in ("x y z", "z y x")] * 20
    model = TwoWay(no=("not_entailment", 3))
    found = probe.explain(model, pairs, trained_on=TRAINING).to_dict()["giveaways"]
    assert {row["label"]: row["verdict"] for row in found["labels"]}[C] == "present"


@pytest.mark.parametrize(
    "options", [{}, {"shares": "skewed"}, {"copies": 10, "size": 500}, {"templated": True}], ids=str
)
@pytest.mark.simulation
def test_indifferent_models_are_seldom_accused_and_followers_are_not_cleared(options):
    source = explain_verdicts.Planted(1, **options)
    counts = Counter(v for run in range(6) for v in explain_verdicts.verdicts(source, 100, run))
    assert sum(counts[model, "present"] for model in explain_verdicts.INDIFFERENT) <= 2  # of 30
    assert counts["follows strongly", "absent"] == 0

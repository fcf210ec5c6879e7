"""Corpora of made-up text whose right verdict is known. The benchmarks have the full grid."""

import random

import made_up
import numpy as np
import pytest
from helpers import LABELS, C, E, N, jsonl, records, write

import bias_audit


def summary(triples, **options):
    whole = bias_audit.report(triples, **options).to_dict()["summary"]
    return whole | {row["name"]: row for row in whole["shortcuts"]}


def present(found):
    return {row["name"] for row in found["shortcuts"] if row["present"]}


def covers(row, truth):
    return row["gain_points_low"] <= truth <= row["gain_points_high"]


def unrelated(size, seed=0, labels=LABELS):
    triples = made_up.corpus(seed, size, len(labels))
    return [(p, h, labels[int(label[-1])]) for p, h, label in triples]


@pytest.mark.parametrize(
    ("options", "real"),
    [
        ({"labels": 3}, set()),
        ({"labels": 2, "shares": "skewed"}, set()),
        ({"labels": 5, "shares": "stray"}, set()),
        ({"labels": 3, "clustered": "premise"}, {"premise"}),
        ({"labels": 3, "clustered": "hypothesis"}, {"baseline"}),
    ],
    ids=str,
)
@pytest.mark.simulation
def test_random_labels_seldom_raise_an_alarm_and_intervals_cover_0(options, real):
    runs = [summary(made_up.corpus(seed, 400, **options)) for seed in range(20)]
    assert sum(present(found) != real for found in runs) <= 2
    rows = [row for found in runs for row in found["shortcuts"] if row["name"] not in real]
    assert np.mean([covers(row, 0) for row in rows]) >= 0.93
    assert not any(found["verdict"] == "clean" for found in runs)


@pytest.mark.parametrize("clustered", [None, "premise", "hypothesis"])
def test_a_planted_cue_is_found_and_its_interval_covers_its_gain(clustered):
    corpora = (made_up.corpus(seed, 2000, 2, "even", clustered, planted=True) for seed in range(20))
    rows = [summary(triples, only="negation")["negation"] for triples in corpora]
    assert sum(covers(row, made_up.planted_gain(2)) for row in rows) >= 18
    assert sum(row["present"] for row in rows) >= 18


def test_a_gains_interval_by_hand():
    """Half of one label is negated, in 200 pairs that share no sentence."""
    triples = [(f"p{i}", f"{'not ' * (i % 4 == 0)}h{i}", E if i % 2 else C) for i in range(200)]
    row = summary(triples, only="negation")["negation"]
    # The recalls are 1/2 and 1. Guessing C for a quarter of the pairs at random would have the
    # variance 2 * (1/4 * 3/4 / 100) / 2^2; it is doubled, and one pair of each label is added.
    error = (2 * 0.0009375 + 2 * (1 / 200) ** 2) ** 0.5
    assert row["gain_points"] == pytest.approx(25)
    assert row["gain_points_high"] - 25 == pytest.approx(100 * 1.972 * error, rel=0.03)


def test_the_ngram_gain_by_hand():
    """Each label's word is in 60% of its pairs, and the rest is left to chance: 60 * 2/3 points."""
    words = dict(zip(LABELS, ["surely", "maybe", "hardly"], strict=True))
    triples = [
        (f"p{i}", f"{words[LABELS[i % 3]] * (i // 3 % 5 < 3)} h{i}", LABELS[i % 3])
        for i in range(1500)
    ]
    row = summary(triples, only="ngrams")["ngrams"]
    assert (row["gain_points"], row["coverage"]) == (pytest.approx(40, abs=2), 0.6)


def test_a_large_random_corpus_is_clean_and_a_small_one_undecided(cli, tmp_path):
    large, small = (
        bias_audit.report(unrelated(n), tolerance=4, fail_undecided=True) for n in (8000, 400)
    )
    assert (large.to_dict()["summary"]["verdict"], large.to_dict()["gate"]["passed"]) == (
        "clean",
        True,
    )
    assert "This corpus is clean" in str(large)
    found = small.to_dict()
    assert (found["summary"]["verdict"], found["summary"]["clean"]) == ("undecided", False)
    assert 2000 < found["summary"]["pairs_to_decide"] < 30_000
    assert "clean" not in str(small)
    write(tmp_path / "small", jsonl(records(unrelated(400))))
    cli("report", "small", "--only", "length", "--fail-above", 2)
    assert (
        "not every" in cli("report", "small", "--only=length", "--fail-undecided", status=3).stderr
    )


def test_a_real_but_small_shortcut_is_minor():
    triples = [(f"p{i}", f"{'not ' * (i % 60 == 0)}h{i}", LABELS[i % 3]) for i in range(9000)]
    found = summary(triples, only="negation", tolerance=3)
    assert (found["verdict"], found["negation"]["verdict"]) == ("minor", "present")
    assert summary(triples, only="negation", tolerance=1)["verdict"] == "shortcuts"


def test_english_lists_are_not_checked_on_chinese():
    chooser = random.Random(0)
    texts = ["".join(chooser.choices("猫狗人山水天地大小走看", k=8)) for _ in range(600)]
    triples = [(p, h, chooser.choice(LABELS)) for p, h in zip(texts[::2], texts[1::2], strict=True)]
    found = summary(triples, only="negation,antonyms")
    assert [found[name]["verdict"] for name in ("negation", "antonyms")] == ["not_checked"] * 2
    assert (found["verdict"], found["negation"]["gain_points"]) == ("undecided", None)


def test_one_label_is_undecided_and_says_why():
    result = bias_audit.report(unrelated(100, labels=[E]))
    assert result.to_dict()["summary"]["verdict"] == "undecided"
    assert "needs two labels" in str(result)


@pytest.mark.parametrize("strays", [1, 20])
def test_stray_pairs_leave_a_gain_as_it_was(strays):
    two_way = [(p, h, [C, E][int(x[-1])]) for p, h, x in made_up.corpus(0, 2000, 2, planted=True)]
    result = bias_audit.report(
        two_way + unrelated(strays, 1, [N]), only="baseline,negation", fail_above=2
    )
    gains, before = result.to_frame().set_index("name").gain_points, summary(two_way)
    for name in gains.index:
        assert gains[name] == pytest.approx(before[name]["gain_points"], abs=2)
    assert f"leave out the pairs of neutral ({strays})" in result.warnings[0]
    assert not result.to_dict()["gate"]["passed"]


def test_a_shortcut_to_a_rare_label_is_not_hidden():
    rare = [(p, f"not {h}", N) for p, h, _ in unrelated(50, 1)]
    row = summary(unrelated(3000, labels=[E, C]) + rare, only="negation")["negation"]
    assert (row["verdict"], row["gain_points"]) == ("present", pytest.approx(95 / 3, abs=2))
    assert "are neutral" in row["meaning"]


def symmetric(size):
    """Each hypothesis comes once with each label."""
    triples = unrelated(2 * size, 2)
    return [(triples[i][0], triples[i // 2][1], [E, C][i % 2]) for i in range(2 * size)]


def test_sentences_that_come_with_both_labels_tell_nothing():
    result = bias_audit.report(symmetric(400), only="baseline")
    assert result.to_frame().loc[0, ["verdict", "gain_points"]].tolist() == ["absent", 0]
    assert result.pairs["hard"].mean() == 0.5


def test_nor_do_they_hide_the_others():
    biased = [(p, f"{h} {label}", label) for p, h, label in unrelated(400, labels=[E, C])]
    row = summary(biased + symmetric(600), only="baseline")["baseline"]
    assert (row["present"], row["gain_points"]) == (True, pytest.approx(50 / 4, abs=1.5))


@pytest.mark.parametrize(
    ("change", "name", "gain"),
    [
        (lambda p, h, i: (f"{['so', 'but', 'yet'][i]} {p}", h), "premise", 66.7),
        (lambda p, h, i: (p, [h.lower(), h.capitalize(), h.upper()][i]), "surface", 66.7),
        (lambda p, h, i: (p, h.rstrip(".") + [".", ".", " ."][i]), "surface", 33.3),
        (lambda p, h, i: (p + " " * (i == 0), h), "surface", 33.3),
        (lambda p, h, i: (p, h.replace(" ", ["\u00a0", "  ", " "][i], 1)), "surface", 66.7),
        (lambda p, h, i: (p, f"it{'’' if i else chr(39)}s {h}"), "surface", 33.3),
    ],
)
def test_the_blind_spots(change, name, gain):
    triples = [(*change(p, h, LABELS.index(label)), label) for p, h, label in unrelated(600)]
    found = summary(triples)
    # A word that only the premise has is a dropped word too.
    assert present(found) == ({name, "changes"} if name == "premise" else {name})
    assert covers(found[name], gain - 0.1)
    assert covers(found["together"], gain - 0.1)


def test_few_sentences_on_one_side():
    rows = unrelated(900)
    templates = [(p, f"it is {'so ' * LABELS.index(label)}.", label) for p, _, label in rows]
    few_premises = [(rows[i % 4][0], f"{label} {h}", label) for i, (_, h, label) in enumerate(rows)]
    for triples, name in ((templates, "baseline"), (few_premises, "ngrams")):
        result = bias_audit.report(triples, fail_above=2).to_dict()
        assert name in result["gate"]["past_limit"]
        for row in result["summary"]["shortcuts"]:
            assert row["verdict"] != "absent" or row["gain_points_high"] < 2
            assert row["verdict"] != "present" or row["gain_points_low"] > 0


def test_together_adds_up_shortcuts_that_tell_different_things():
    """Negation marks one label and a premise word another: a third each, and all together."""
    triples = [
        (f"{'yet ' * (x == N)}p{i}", f"{'not ' * (x == C)}h{i}", x)
        for i, x in enumerate(LABELS * 200)
    ]
    found = summary(triples, only="negation,premise")
    gains = [found[name]["gain_points"] for name in ("negation", "premise", "together")]
    assert gains == pytest.approx([100 / 3, 100 / 3, 200 / 3], abs=0.1)


@pytest.mark.parametrize("clustered", ["premise", "hypothesis"])
@pytest.mark.simulation
def test_cue_tables_allow_for_shared_sentences(clustered):
    def is_low(premise, hypothesis):
        return len(premise if clustered == "premise" else hypothesis) % 3 == 0

    corpora = [made_up.corpus(seed, 600, clustered=clustered) for seed in range(120)]
    tables = [bias_audit.cue_table(each, is_low).to_dict()["subsets"][0] for each in corpora]
    assert sum(table["test"]["log10_pvalue"] < np.log10(0.05) for table in tables) <= 11
    for kind in ("share", "cue_given_label", "label_given_cue"):
        shares = [share for table in tables for share in table[kind].values()]
        assert np.mean([share["low"] <= 1 / 3 <= share["high"] for share in shares]) >= 0.92
    lengths = [bias_audit.length(each, side=clustered).to_dict()["test"] for each in corpora]
    assert sum(test["log10_pvalue"] < np.log10(0.05) for test in lengths) <= 11


@pytest.mark.simulation
def test_ngrams_allow_for_words_that_come_from_a_shared_premise():
    corpora = (made_up.corpus(seed, 1500, clustered="premise") for seed in range(20))
    assert sum(bias_audit.ngrams(each).to_dict()["ngrams_significant"] > 0 for each in corpora) <= 2


@pytest.mark.parametrize("edit", [str.upper, "{} !".format, "{} now".format, "so {}".format])
def test_near_copies_with_the_other_label_do_not_hide_a_shortcut(edit):
    biased = [
        (p, f"not {h}" if label == C else h, label) for p, h, label in unrelated(600, 3, [E, C])
    ]
    mirrored = [
        (p, edit(h) if i % 4 in (1, 2) else h, x) for i, (p, h, x) in enumerate(symmetric(1200))
    ]
    row = summary(biased + mirrored, only="baseline")["baseline"]
    assert row["verdict"] == "present"
    assert row["gain_points"] == pytest.approx(50 * 600 / 3000, abs=3)


def test_a_rule_that_is_clearly_backwards_is_undecided():
    """Two words more are past what counts as a near-copy."""
    rows = [
        (p, f"so {h} now" if i % 4 in (1, 2) else h, x)
        for i, (p, h, x) in enumerate(symmetric(1500))
    ]
    result = bias_audit.report(rows, only="baseline")
    (row,) = result.to_dict()["summary"]["shortcuts"]
    assert row["gain_points"] < -5
    assert (row["verdict"], row["pairs_to_decide"]) == ("undecided", None)
    assert "worse than chance" in result.warnings[0]


@pytest.mark.simulation
def test_near_copies_with_one_label_seldom_raise_an_alarm():
    names = [f"speaker{number}" for number in range(10)]
    alarms = 0
    for seed in range(10):
        rows = [(f"{n} {p}", f"{n} {h}", x) for p, h, x in unrelated(150, seed) for n in names]
        alarms += bool(present(summary(rows, only="overlap,length,negation,containment")))
    assert alarms <= 1


def test_four_crossed_groups_prove_nothing():
    """Each group is two claims with two passages. By the sign test, four of four is p = 1/8."""
    sentences = [h for _, h, _ in unrelated(1000) if "not" not in h]
    rows = []
    for group in range(150):
        claims, passages = sentences[4 * group :][:2], sentences[4 * group :][2:4]
        if group < 4:
            claims[0], passages[1] = f"not {claims[0]}", f"not {passages[1]}"
        rows += [(passages[i], claims[j], C if i == j else E) for i in (0, 1) for j in (0, 1)]
    row = summary(rows, only="negation")["negation"]
    assert row["gain_points"] > 0 and not row["present"]


def test_a_faint_shortcut_to_a_common_label_does_not_hide_a_strong_one_to_a_rare_label():
    rows = unrelated(6000, labels=[E, N]) + unrelated(100, 1, [C])
    cue = [2 if x == C else int(x == N and i % 20 == 0) for i, (*_, x) in enumerate(rows)]
    found = summary(rows, only="length", cues={"mine": cue})
    assert found["mine"]["gain_points"] == pytest.approx(35, abs=2)
    assert found["together"]["gain_points"] == pytest.approx(35, abs=3)


def test_thai_is_split_into_letters_and_its_negation_is_found():
    chooser, words = random.Random(0), ["กิน", "วิ่ง", "บ้าน", "เด็ก", "น้ำ", "ผู้", "ที่", "นี้"]

    def sentence(extra=""):
        return "".join([*chooser.choices(words, k=5), extra, *chooser.choices(words, k=4)])

    rows = [(sentence(), sentence("ไม่" if x == C else ""), x) for x in [E, C] * 200]
    found = summary(rows)
    assert found["baseline"]["gain_points"] > 45
    assert found["negation"]["verdict"] == "not_checked"
    assert summary(rows, ngram="ไม่", only="negation")["negation"]["gain_points"] == 50
    unrelated_labels = [(sentence(), sentence(), x) for x in [E, C] * 200]
    result = bias_audit.report(unrelated_labels, only="overlap,length", tolerance=50)
    assert set(result.to_frame()["verdict"]) == {"not_checked"}
    assert "not divided into words" in " ".join(str(result).split())


@pytest.mark.parametrize(
    "foreign",
    [
        ("Der Mann ist in dem Park", "Ein Kind schläft nicht"),
        ("Seorang pria sedang duduk dekat taman kota", "Anak itu tidak sedang tidur"),
        ("一个人在公园里", "孩子没有睡觉"),
    ],
)
def test_english_lists_do_not_clear_a_corpus_that_is_only_partly_english(foreign):
    english = ("The man is sitting in the park with his dog", "The child is not at home")
    rows = [
        (f"{p} {i}", f"{h} {i}", x) for i, x in enumerate([E, C] * 20) for p, h in [english] * 4
    ]
    assert summary(rows, only="negation", tolerance=50)["negation"]["verdict"] == "absent"
    rows += [(f"{foreign[0]} {i}", f"{foreign[1]} {i}", x) for i, x in enumerate([E, C] * 10)]
    assert summary(rows, only="negation", tolerance=50)["negation"]["verdict"] == "not_checked"


def test_keywords_among_english_sentences_are_english():
    sentences = ("The old man is sitting in the green park with his dog", "The child is not home")
    keywords = ("Old man sitting green park dog", "Old man dog child home")
    rows = [
        (f"{p} {i}", f"{h} {i}", x)
        for i, x in enumerate([E, C] * 20)
        for p, h in [sentences] * 3 + [keywords]
    ]
    assert summary(rows, only="negation", tolerance=50)["negation"]["verdict"] == "absent"


def test_a_spanish_list_may_be_just_no():
    rows = [
        (f"El niño come {i}", f"El niño {'no ' * (i % 9 == 0)}bebe {i}", x)
        for i, x in enumerate([E, C] * 45)
    ]
    assert summary(rows, only="negation", tolerance=50)["negation"]["verdict"] == "not_checked"
    assert (
        summary(rows, only="negation", tolerance=50, ngram="no")["negation"]["verdict"] == "absent"
    )


def test_dutch_is_not_taken_for_english():
    rows = [
        (f"De man is in het park {i}", f"Een kind is niet thuis {i}", x)
        for i, x in enumerate([E, C] * 50)
    ]
    assert summary(rows, only="negation")["negation"]["verdict"] == "not_checked"

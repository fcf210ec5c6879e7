import json
import random
from string import ascii_lowercase

import made_up
import numpy as np
import pandas as pd
import pytest
from helpers import LABELS, C, E, jsonl, records, write
from scipy.optimize import rosen, rosen_der

import bias_audit
from bias_audit import BiasAuditError
from bias_audit.analyzers.rules import effective_size
from bias_audit.mending.balance import minimized


def corpus(seed, size, planted=True, labels=(C, E)):
    """Planted, 35% of contradictions and 5% of the others say "not"."""
    triples = made_up.corpus(seed, size, len(labels), planted=planted)
    return [(p, h, labels[int(label[-1])]) for p, h, label in triples]


def negated_shares(pairs, weights):
    is_negated = pairs["hypothesis"].str.contains(" not ")
    by_label = (
        pd.DataFrame({"not": weights * is_negated, "all": weights}).groupby(pairs["label"]).sum()
    )
    return (by_label["not"] / by_label["all"]).tolist()


def gain(arm, name):
    return next(each["gain_points"] for each in arm["shortcuts"] if each["name"] == name)


@pytest.fixture(scope="module")
def mended():
    return bias_audit.mend(corpus(0, 4000), eval=corpus(1, 4000))


def test_a_planted_cue_is_balanced_at_about_the_least_cost(mended):
    """At best, each label keeps 5 negated and 65 other pairs in 100."""
    pairs = mended.pairs
    first, second = negated_shares(pairs, pairs["kept"].astype(float))
    assert first == pytest.approx(second, abs=0.02)
    assert 0.62 < pairs["kept"].mean() < 0.73
    assert pairs.groupby("label")["kept"].mean().std() < 0.02


def test_the_proof_sets_three_corpora_side_by_side(mended):
    proof = mended.to_dict()["proof"]
    assert proof["scored_pairs"] == 4000
    assert proof["mended"]["pairs"] == proof["random_subset"]["pairs"] == mended.to_dict()["kept"]
    for name in ("original", "random_subset"):
        assert gain(proof[name], "negation") == pytest.approx(made_up.planted_gain(2), abs=2)
        assert proof[name]["judge"]["gain_points"] > 8
    assert abs(proof["mended"]["gain_points"]) < 4
    assert mended.to_dict()["lost"]["ngrams"][0]["ngram"] == "not"


def test_joint_probabilities_are_those_of_the_planted_cue(mended):
    pairs = mended.pairs
    means = pairs.groupby(pairs["hypothesis"].str.contains(" not "))[f"shortcut_probability_{C}"]
    assert means.mean().tolist() == pytest.approx([65 / 160, 35 / 40], abs=0.04)


@pytest.mark.parametrize("method", ["balance", "z-filter", "aflite"])
def test_the_evaluated_pairs_do_not_change_what_is_kept(method):
    evals = corpus(1, 200), corpus(2, 500, planted=False)
    first, second = (bias_audit.mend(corpus(0, 800), eval=each, method=method) for each in evals)
    assert first.pairs["kept"].equals(second.pairs["kept"])


def test_the_number_of_cores_changes_nothing(monkeypatch):
    monkeypatch.setattr("bias_audit.mending.balance._BLOCK_ENTRIES", 2000)
    found = []
    for threads in (1, 4):
        monkeypatch.setattr("bias_audit.core.work.THREADS", threads)
        result = bias_audit.mend(corpus(0, 600), weights=True)
        found.append((result.render("json"), result.pairs.to_csv()))
    assert found[0] == found[1]
    assert result.pairs["weight"].std() > 0.1


def test_a_clean_corpus_comes_back_whole():
    result = bias_audit.mend(corpus(0, 1500, planted=False))
    assert result.to_dict()["kept"] == 1500
    assert "nothing was done" in " ".join(str(result).split())


def test_each_dropped_row_has_its_reason():
    rows = corpus(0, 300, planted=False)
    other_label = (*rows[1][:2], E if rows[1][2] == C else C)
    result = bias_audit.mend([*rows, rows[0], other_label], eval=[rows[2], *corpus(1, 100)])
    dropped = result.pairs.query("not kept")
    assert dict(zip(dropped["row"], dropped["reason"], strict=True)) == {
        2: "conflicting", 3: "leaked", 301: "duplicate", 302: "conflicting"
    }  # fmt: skip
    figures = result.to_dict()
    assert figures["dropped"] == {"duplicate": 1, "conflicting": 2, "leaked": 1, "shortcut": 0}
    assert figures["kept"] == 298


def test_the_command_writes_the_kept_rows_as_they_were(cli, tmp_path):
    rows = [row | {"id": i, "notes": {"by": [i]}} for i, row in enumerate(records(corpus(0, 800)))]
    write(tmp_path / "in.jsonl", jsonl(rows))
    cli("mend", "in.jsonl", "-o", "a.jsonl", "--pairs", "pairs.csv", "--result", "proof.html")
    kept = [json.loads(line) for line in (tmp_path / "a.jsonl").read_text().splitlines()]
    is_kept = pd.read_csv(tmp_path / "pairs.csv")["kept"]
    assert kept == [row for row, flag in zip(rows, is_kept, strict=True) if flag] != rows
    assert "Random subset" in (tmp_path / "proof.html").read_text()
    cli("mend", "in.jsonl", "-o", "b.jsonl")
    cli("mend", "in.jsonl", "-o", "c.jsonl", "--seed", 1)
    first, again, other = ((tmp_path / f"{name}.jsonl").read_bytes() for name in "abc")
    assert first == again != other
    assert "also an input" in cli("mend", "in.jsonl", "-o", "in.jsonl", status=1).stderr


def test_weights_keep_every_row_and_balance_the_cue(tmp_path):
    result = bias_audit.mend(corpus(0, 3000), tmp_path / "out.csv", weights=True, only="negation")
    saved = pd.read_csv(tmp_path / "out.csv")
    assert len(saved) == result.to_dict()["kept"] == 3000
    assert saved["weight"].mean() == pytest.approx(1)
    first, second = negated_shares(saved, saved["weight"])
    assert first == pytest.approx(second, abs=0.01)
    size = result.to_dict()["weights"]["effective_sample_size"]
    assert size == pytest.approx(saved["weight"].sum() ** 2 / (saved["weight"] ** 2).sum())
    assert gain(result.to_dict()["proof"]["mended"], "negation") == 0


def test_effective_size_by_hand():
    assert effective_size(np.array([1.0, 1, 2, 0])) == pytest.approx(16 / 6)


def test_a_mended_test_corpus_neither_rewards_nor_punishes_the_cue():
    pairs = bias_audit.mend(corpus(1, 3000), trained_on=corpus(0, 3000)).pairs
    kept = pairs[pairs["kept"]]
    says_not = kept["hypothesis"].str.contains(" not ")
    recalls = (says_not == (kept["label"] == C)).groupby(kept["label"]).mean()
    assert recalls.mean() == pytest.approx(0.5, abs=0.01)
    assert len(kept) > 0.6 * 3000


def test_only_the_chosen_shortcuts_and_your_own_cues_are_removed():
    chooser = random.Random(0)
    rows = [
        (f"{p} ;" if chooser.random() < (0.4 if x == E else 0.1) else p, h, x)
        for p, h, x in corpus(0, 3000)
    ]
    result = bias_audit.mend(rows, only="length", cues={"mine": lambda p, h: ";" in p})
    kept = result.pairs.query("kept")
    assert kept["premise"].str.contains(";").groupby(kept["label"]).mean().std() < 0.01
    assert negated_shares(kept, kept["kept"].astype(float)) == pytest.approx([0.35, 0.05], abs=0.04)


@pytest.mark.parametrize("method", ["z-filter", "aflite"])
def test_a_published_method_drops_the_give_aways(method):
    pairs = bias_audit.mend(corpus(0, 3000, labels=LABELS[::-1]), method=method).pairs
    is_giveaway = pairs["hypothesis"].str.contains(" not ") & (pairs["label"] == C)
    assert pairs["kept"][is_giveaway].mean() < pairs["kept"][~is_giveaway].mean() / 2


def test_where_the_shortcut_is_the_label_nothing_is_claimed():
    rows = [(p, f"{x} {h}", x) for p, h, x in corpus(0, 600, planted=False)]
    result = bias_audit.mend(rows)
    assert (result.to_dict()["verdict"], result.to_dict()["after"]) == ("too_little_left", None)
    assert "Do not call" in result.warnings[-1]
    assert "So nothing is claimed" in result.render("html")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"weights": True, "method": "aflite"}, "only drops"),
        ({"weights": True, "trained_on": corpus(1, 100)}, "for a training corpus"),
        ({"eval": corpus(2, 100), "trained_on": corpus(1, 100)}, "for a training corpus"),
        ({"trained_on": corpus(0, 100)}, "has 0 pairs that are not"),
        ({"trained_on": corpus(1, 100, labels=LABELS[:2])}, "lacks"),
        ({"method": "best"}, "balance"),
        ({"cues": {"judge": lambda p, h: len(h)}}, "Rename your cue"),
        ({"output": "out.xlsx"}, "ending"),
    ],
)
def test_what_makes_no_sense_is_refused(options, message):
    with pytest.raises(BiasAuditError, match=message):
        bias_audit.mend(corpus(0, 100), **options)


def test_the_descent_finds_the_minimum_of_rosenbrocks_function():
    found = minimized(lambda x: (rosen(x) / 100, rosen_der(x) / 100), np.zeros(2), 200)
    assert found == pytest.approx([1, 1], abs=1e-3)


def test_snli_is_mended_for_pairs_that_it_never_saw(snli_40k, snli_dev):
    figures = bias_audit.mend(snli_40k, eval=snli_dev).to_dict()
    assert figures["kept"] > 0.3 * len(snli_40k)
    assert figures["proof"]["random_subset"]["judge"]["gain_points"] > 22
    original, mended = figures["proof"]["original"], figures["proof"]["mended"]
    assert max(abs(each["gain_points"]) for each in [mended["judge"], *mended["shortcuts"]]) < 4
    assert mended["pair_judge"]["gain_points"] < 0.6 * original["pair_judge"]["gain_points"]
    assert max(abs(each["gain_points"]) for each in figures["after"]["shortcuts"]) < 4


def test_no_arm_is_trained_on_copies_of_the_held_out_pairs():
    proof = bias_audit.mend(corpus(0, 2000, planted=False) * 2).to_dict()["proof"]
    for name in ("original", "random_subset"):
        assert (
            proof[name]["judge"]["gain_points_low"] < 0 < proof[name]["judge"]["gain_points_high"]
        )


def test_a_rule_that_had_too_few_pairs_to_learn_from_proves_nothing():
    figures = bias_audit.mend(
        corpus(0, 60, planted=False), eval=corpus(1, 5000), only="negation"
    ).to_dict()
    (rule,) = figures["proof"]["mended"]["shortcuts"]
    assert (figures["verdict"], rule["learnt"], rule["gain_points"]) == ("undecided", False, 0)
    # With 30 pairs of each label, the error is the root of (1/4)(1/4)(2/30).
    assert rule["gain_points_high"] == pytest.approx(196 * (2 / 30 / 16) ** 0.5, abs=0.5)


def test_a_rule_that_cannot_read_the_language_proves_nothing():
    cyrillic = str.maketrans(ascii_lowercase, "абцдефгхийклмнопярстувшжыз")
    english = [corpus(seed, 1000, planted=False) for seed in (0, 1)]
    foreign = [
        [(p.translate(cyrillic), h.translate(cyrillic), label) for p, h, label in triples]
        for triples in english
    ]
    options = {"only": "negation", "tolerance": 10}
    assert bias_audit.mend(english[0], eval=english[1], **options).to_dict()["verdict"] == "met"
    result = bias_audit.mend(foreign[0], eval=foreign[1], **options)
    assert result.to_dict()["verdict"] == "undecided"
    assert "prove nothing: negation" in " ".join(str(result).split())


def test_each_evaluated_corpus_has_its_own_proof():
    flipped = [(p, h, E if label == C else C) for p, h, label in corpus(2, 2000)]
    evals = [corpus(1, 2000), [*flipped, *corpus(3, 300, labels=["neutral"])]]
    result = bias_audit.mend(
        corpus(0, 2000), eval=list(map(bias_audit.read_corpus, evals)), only="negation"
    )
    proofs = result.to_dict()["proofs"]
    assert [gain(each["original"], "negation") for each in proofs] == pytest.approx(
        [15, -15], abs=3
    )
    assert [each["scored_pairs"] for each in proofs] == [2000, 2000]
    assert "leaves out 300 pairs" in " ".join(str(result.details).split())


def test_a_cue_that_was_planted_with_the_same_seed_is_balanced():
    rows = corpus(0, 2000, planted=False)
    draws = np.random.default_rng(0).random(len(rows))
    cue = draws < np.where([label == C for *_, label in rows], 0.8, 0.2)
    pairs = bias_audit.mend(rows, only="length", cues={"mine": cue}).pairs.assign(cue=cue)
    assert pairs.query("kept").groupby("label")["cue"].mean().std() < 0.04


def test_the_original_gains_of_a_test_corpus_are_those_of_the_report(snli_dev):
    training, test = snli_dev.take(np.arange(3000)), snli_dev.take(np.arange(3000, 4000))
    (reported,) = bias_audit.report(training, eval=test, only="baseline").to_dict()["evals"]
    proof = bias_audit.mend(test, trained_on=training, only="baseline").to_dict()["proof"]
    gains = (each["shortcuts"][0]["gain_points"] for each in (reported, proof["original"]))
    assert next(gains) == pytest.approx(next(gains))

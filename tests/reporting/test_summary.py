import json

import pytest
from helpers import EXAMPLE, LABELS, C, E, N, jsonl, records, with_random_labels, write

import bias_audit


def shortcuts(corpus, **options):
    rows = bias_audit.report(corpus, **options).to_dict()["summary"]["shortcuts"]
    return {row["name"]: row for row in rows}


def test_gain_is_balanced_so_that_a_rare_label_shows():
    """Half of the rare label is negated: recalls of 1/2 and 1 are 25 points over chance."""
    triples = [(f"p{i}", f"h{i}", E) for i in range(900)]
    triples += [(f"q{i}", f"{'not ' * (i % 2)}h{i}", C) for i in range(100)]
    negation = shortcuts(triples, only="negation")["negation"]
    assert (negation["gain_points"], negation["coverage"]) == (pytest.approx(25), 0.05)
    assert negation["present"]


def test_copying_a_corpus_adds_no_evidence():
    triples = [(f"p{i}", f"{'not ' * (i < 4)}h{i}", LABELS[i // 10]) for i in range(30)]
    once, copied = (
        shortcuts(each, only="negation")["negation"] for each in (triples, triples * 50)
    )
    for key in ("gain_points", "gain_points_low", "log10_pvalue_holm"):
        assert copied[key] == pytest.approx(once[key], rel=0.01)
    assert not copied["present"]


def test_duplicates_and_conflicts_are_counted_and_flagged():
    rows = records([("a", "b", E), ("A", "b", E), ("c", "d", N), ("c", "d", C), ("e", "f", C)])
    result = bias_audit.report([row | {"row": "mine", "id": 7} for row in rows])
    summary = result.to_dict()["summary"]
    assert (summary["duplicate_pairs"], summary["conflicting_pairs"]) == (2, 2)
    assert result.pairs["duplicate"].tolist() == [0, 1, 0, 1, 0]
    assert result.pairs["conflicting"].tolist() == [0, 0, 1, 1, 0]
    assert result.pairs.loc[4, ["row", "id", "audit_row"]].tolist() == ["mine", 7, 5]


def test_the_reports_results_are_the_commands(example):
    results = bias_audit.report(example).to_dict()["results"]
    assert len(results) == 12
    for name, result in results.items():
        assert result == getattr(bias_audit, name)(example).to_dict()


def test_the_figures_do_not_depend_on_the_cores(monkeypatch):
    def on(threads):
        monkeypatch.setattr("bias_audit.core.work.THREADS", threads)
        return bias_audit.report(EXAMPLE).render("json")

    assert on(1) == on(4)


def test_no_output_builds_the_freed_features_again():
    result = bias_audit.report(EXAMPLE, only="changes")
    assert all([result.render("json"), str(result.details), len(result.pairs)])
    assert "features" not in vars(result._view.shortcuts["changes"].shortcut)


def test_pairs_list_their_give_away_ngrams():
    triples = [(f"p{i}", f"w{i} nobody", C) for i in range(20)] + [("p", "nobody", E)]
    triples += [(f"q{i}", f"v{i}", E) for i in range(40)]
    found = bias_audit.report(triples, only="ngrams").pairs["giveaway_ngrams"]
    assert found.tolist() == ["nobody"] * 20 + [""] * 41


def test_the_gate_fails_with_status_3_and_names_the_shortcuts(cli):
    failed = cli("report", EXAMPLE, "--only", "containment,negation", "--fail-above", 5, status=3)
    assert "Past the limit of 5 points: containment." in failed.stderr
    assert "too small to tell for negation" in failed.stderr
    assert "Passed" in cli("report", EXAMPLE, "--only", "negation", "--fail-above", 50).stderr


def test_files_side_by_side(cli, tmp_path, example):
    write(tmp_path / "shuffled", jsonl(records(with_random_labels(example, seed=0))))
    output = cli("report", EXAMPLE, "shuffled", "--by", "file", "--format", "json").stdout
    parts = [(part["name"], part["summary"]["verdict"]) for part in json.loads(output)["parts"]]
    assert parts == [(str(EXAMPLE), "shortcuts"), ("shuffled", "undecided")]


def test_snli_dev_has_the_reference_gains(snli_dev):
    found = shortcuts(snli_dev)
    assert list(found)[:2] == ["changes", "baseline"]
    assert [name for name, row in found.items() if not row["present"]] == ["premise"]
    expected = {"baseline": 25, "overlap": 8.5, "length": 8, "antonyms": 3, "containment": 3}
    for name, gain in (expected | {"negation": 0.4, "content": 15, "order": 9.9}).items():
        assert found[name]["gain_points"] == pytest.approx(gain, rel=0.12)


def test_snli_with_random_labels_is_clean(snli_40k):
    result = bias_audit.report(with_random_labels(snli_40k, seed=0), fail_undecided=True)
    assert result.to_dict()["gate"]["passed"]
    assert "This corpus is clean" in str(result)


def test_fever_symmetrics_claims_tell_nothing(data):
    result = bias_audit.report(
        data / "tasks" / "fever_symmetric_v0.2_dev.jsonl.gz", only="baseline"
    )
    assert result.to_frame().loc[0, ["title", "verdict", "gain_points"]].tolist() == [
        "Claim alone",
        "absent",
        0,
    ]
    assert result.pairs["hard"].mean() == 0.5


@pytest.mark.simulation
def test_small_clean_corpora_seldom_fail_the_gate(snli_dev):
    corpora = (with_random_labels(snli_dev, seed, size=300) for seed in range(40))
    gates = [bias_audit.report(each, fail_above=2).to_dict()["gate"] for each in corpora]
    assert sum(not gate["passed"] for gate in gates) <= 3
    assert all(gate["too_small_to_tell"] for gate in gates)


def test_pairs_of_files_with_other_columns_lose_nothing():
    other = [{"sentence1": "c", "sentence2": "d", "gold_label": C, "label": "a vote"}]
    corpora = [bias_audit.read_corpus(rows) for rows in (records([("a", "b", E)]), other)]
    last = bias_audit.report(corpora, only="length").pairs.iloc[-1]
    assert last[["premise", "label", "original_label"]].tolist() == ["c", C, "a vote"]

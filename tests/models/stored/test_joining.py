"""Which row of a file belongs to which pair. The predictions are right unless a test says not."""

import random
import re

import pandas as pd
import pytest
from helpers import C, E, N

from bias_audit import BiasAuditError, probe

GOLD = [E, N, C, C, E, N, N, E]
FRAME = pd.DataFrame(
    {
        "premise": [f"Premise {i // 2}." for i in range(8)],
        "hypothesis": [f"It isn't {i}." for i in range(8)],
        "label": GOLD,
    }
)
IDS = [f"ex{i}" for i in range(8)]
SHUFFLED = random.Random(1).sample(range(8), 8)
SKIPPING = FRAME.assign(label=[*GOLD[:2], "-", *GOLD[3:]])
KEPT = [0, 1, 3, 4, 5, 6, 7]


def table(rows=range(8), **columns):
    return pd.DataFrame({"prediction": GOLD, **columns}).iloc[list(rows)]


def outcome(predictions, corpus, **options):
    result = probe.evaluate(probe.load_predictions(predictions, **options), corpus).to_dict()
    model = result["models"][0]
    return model["accuracy"], model["matched"]["by"], " ".join(result["warnings"])


def offered(predictions, corpus):
    """The accuracy that each id_column in the refusal's advice leads to."""
    with pytest.raises(BiasAuditError) as refusal:
        outcome(predictions, corpus)
    choices = re.findall(r"id_column='(.+?)'", str(refusal.value))
    return {choice: outcome(predictions, corpus, id_column=choice)[0] for choice in choices}


# The accuracy if shuffled rows are matched with rows in order.
ASTRAY = sum(GOLD[row] == gold for row, gold in zip(SHUFFLED, GOLD, strict=True)) / 8


def test_missing_extra_and_repeated_ids_are_counted_and_named():
    predictions = table(pairID=["ex0", "ex0", "zz", *IDS[3:]])
    message = r"2 missing \(ex1, ex2\); 1 extra \(zz\); 1 repeated with other answers \(ex0\)"
    with pytest.raises(BiasAuditError, match=message):
        outcome(predictions, FRAME.assign(pairID=IDS))


def test_a_part_of_the_corpus_leaves_the_other_predictions_out():
    accuracy, way, warnings = outcome(table(SHUFFLED, pairID=IDS), FRAME.assign(pairID=IDS)[2:])
    assert (accuracy, way) == (1, "id")
    assert "2 not in the corpus" in warnings


def test_a_row_that_two_workers_both_wrote_counts_once():
    accuracy, _, warnings = outcome(table([*SHUFFLED, 3], uid=IDS), FRAME.assign(uid=IDS))
    assert accuracy == 1
    assert "1 repeated with the same answer (ex3)" in warnings


def test_an_id_that_the_corpus_repeats_serves_only_in_the_corpuss_order():
    ids = ["ex0", "ex0", *IDS[2:]]
    assert outcome(table(pairID=ids), FRAME.assign(pairID=ids)) == (1, "id", "")
    with pytest.raises(BiasAuditError, match="repeated with other answers"):
        outcome(table(SHUFFLED, pairID=ids), FRAME.assign(pairID=ids))
    with pytest.raises(BiasAuditError, match=r"1 missing \(ex0\)"):
        outcome(table(range(1, 8), pairID=ids), FRAME.assign(pairID=ids))


@pytest.mark.parametrize("start", [0, 1])
@pytest.mark.parametrize(
    ("rows", "numbers"), [(range(8), range(8)), (KEPT, range(7)), (KEPT, KEPT)], ids=str
)
def test_row_numbers_against_a_corpus_with_a_skipped_row_and_no_id(rows, numbers, start):
    predictions = table(rows).assign(doc_id=[number + start for number in numbers])
    assert outcome(predictions.sample(frac=1, random_state=0), SKIPPING) == (1, "row number", "")
    assert outcome(predictions, SKIPPING)[0] == 1


def test_row_numbers_with_a_gap_are_not_passed_over():
    with pytest.raises(BiasAuditError, match=r"1 missing \(2\); 1 repeated \(1\)"):
        outcome(table(doc_id=[0, 1, 1, 3, 4, 5, 6, 7]), FRAME)


@pytest.mark.parametrize(
    ("corpus", "rows"),
    [(SKIPPING.assign(id=range(8)), KEPT), (FRAME.assign(id=range(1, 9)), range(8))],
)
def test_a_count_of_the_files_rows_is_not_taken_for_the_corpuss_id(corpus, rows):
    assert outcome(table(rows).assign(id=range(len(rows))), corpus) == (1, "position", "")


@pytest.mark.parametrize("ids", [IDS, [row + 1 for row in SHUFFLED]])
def test_a_count_under_the_name_of_an_id_that_is_no_count(ids):
    assert offered(table(id=range(8)), FRAME.assign(id=ids)) == {"none": 1}
    assert outcome(table(index=range(8)), FRAME.assign(pairID=ids)) == (1, "position", "")


def test_a_count_of_another_corpuss_rows_is_refused():
    corpus = FRAME.assign(index=range(8))[:6]
    with pytest.raises(BiasAuditError, match="may only count its own rows"):
        outcome(table(index=range(8)), corpus)
    assert outcome(table(index=range(8)), corpus, id_column="index")[:2] == (1, "id")


@pytest.mark.parametrize(("ours", "theirs"), [("idx", "idx"), ("idx", "index"), ("item", "item")])
def test_a_count_that_may_be_the_corpuss_id_is_refused(ours, theirs):
    corpus = FRAME.assign(**{ours: range(8)}).iloc[SHUFFLED].to_dict("records")
    assert offered(table(**{theirs: range(8)}), corpus) == {ours: 1, "none": ASTRAY}
    counted = table(SHUFFLED).assign(**{theirs: range(8)}).to_dict("records")
    assert offered(counted, corpus) == {ours: ASTRAY, "none": 1}


def test_gold_labels_or_prompts_tell_which_reading_is_right():
    corpus = FRAME.assign(idx=range(8)).iloc[SHUFFLED].to_dict("records")
    for evidence in ({"label": GOLD}, {"prompt": "Is this so? " + FRAME.hypothesis}):
        by_id = table(idx=range(8), **evidence).to_dict("records")
        counted = table(SHUFFLED, **evidence).assign(idx=range(8)).to_dict("records")
        assert outcome(by_id, corpus) == (1, "id", "")
        assert outcome(counted, corpus) == (1, "position", "")


def test_a_new_frames_index_may_be_the_shuffled_corpuss(tmp_path):
    FRAME.iloc[SHUFFLED].to_csv(tmp_path / "corpus")
    table(SHUFFLED).reset_index(drop=True).to_csv(tmp_path / "counted")
    table()[::-1].to_csv(tmp_path / "indexed")
    assert offered(tmp_path / "counted", tmp_path / "corpus") == {"column 1": ASTRAY, "none": 1}
    assert outcome(tmp_path / "indexed", tmp_path / "corpus") == (1, "id", "")


def test_a_true_id_outranks_a_count():
    predictions = table(SHUFFLED, pairID=IDS).assign(index=range(8))
    assert outcome(predictions, FRAME.assign(pairID=IDS, index=range(8))) == (1, "id", "")


def test_an_id_of_any_name_can_be_chosen():
    predictions, corpus = table(SHUFFLED, key=IDS), FRAME.assign(key=IDS)
    assert outcome(predictions, corpus, id_column="key") == (1, "id", "")
    with pytest.raises(BiasAuditError, match="id_column='item' names no column of DataFrame"):
        outcome(predictions, FRAME, id_column="item")


@pytest.mark.parametrize("name", ["pairID", "custom_id", "question_id", "itemId"])
def test_ids_that_the_corpus_lacks_are_not_passed_over(name):
    rows = table(**{name: list("abcdefgh")}).to_dict("records")
    assert offered(rows, FRAME) == {"none": 1}
    assert offered(rows[1:], FRAME) == {}


def test_an_id_is_known_by_its_values_and_a_time_is_none():
    assert offered(
        table(SHUFFLED, name=[f"q{7 * n}f" for n in range(8)]).to_dict("records"), FRAME
    ) == {"none": ASTRAY}
    timed = table(at=[f"2024-05-01T10:00:0{n}" for n in range(8)], took=[n / 7 for n in range(8)])
    assert outcome(timed, FRAME) == (1, "position", "")


def test_the_number_in_an_id_is_a_row_number_only_if_the_user_says_so():
    assert offered(table(pairID=IDS).to_dict("records"), FRAME) == {"pairID": 1, "none": 1}
    assert offered(table(SHUFFLED, custom_id=IDS).to_dict("records"), FRAME) == {"custom_id": 1}


@pytest.mark.parametrize("start", [0, 1])
def test_numbered_requests(start):
    rows = table(SHUFFLED, custom_id=[f"request-{n + start}" for n in range(8)]).to_dict("records")
    assert outcome(rows, FRAME) == (1, "row number", "")
    assert outcome(rows, FRAME.assign(id=IDS)) == (1, "row number", "")
    with pytest.raises(BiasAuditError, match=r"1 missing .* error file"):
        outcome(rows[1:], FRAME)
    reordered = FRAME.assign(idx=range(start, start + 8)).iloc[SHUFFLED]
    assert offered(rows, reordered) == {"idx": 1, "custom_id": ASTRAY}


def test_shuffled_numbers_that_the_corpus_lacks():
    rows = table(SHUFFLED, id=range(8)).to_dict("records")
    assert offered(rows, FRAME) == {"id": 1, "none": ASTRAY}
    assert outcome(rows, FRAME.assign(idx=range(8))) == (1, "id", "")


def test_sentences_outrank_an_id_that_means_something_else():
    predictions = table(SHUFFLED, **FRAME[["premise", "hypothesis"]]).assign(id=range(8))
    accuracy, way, warnings = outcome(predictions, FRAME.assign(id=range(8)))
    assert (accuracy, way) == (1, "sentences")
    assert "its id does not stand for the same pairs" in warnings


@pytest.mark.parametrize("side", ["premise", "hypothesis"])
def test_ids_that_agree_do_not_excuse_sentences_that_differ(side):
    sentences = FRAME[["premise", "hypothesis"]].assign(**{side: "Something else."})
    predictions = table(pairID=IDS, doc=sentences.to_dict("records"))
    with pytest.raises(BiasAuditError, match=f"in 8 of 8 rows. Its first such doc.{side}"):
        outcome(predictions, FRAME.assign(pairID=IDS))


def test_sentences_that_the_corpus_keeps_beside_its_own_are_not_checked():
    corpus = FRAME.assign(sentence1="Die Quelle.", sentence2="Noch eine.", prediction=GOLD)
    assert outcome(corpus.iloc[SHUFFLED], corpus) == (1, "sentences", "")


def test_one_mangled_sentence_is_a_warning_and_a_misplaced_one_an_error():
    hypotheses = FRAME.hypothesis.tolist()
    accuracy, _, warnings = outcome(table(hypothesis=["It isnâ€™t 0.", *hypotheses[1:]]), FRAME)
    assert accuracy == 1
    assert "in 1 of 8 rows" in warnings
    with pytest.raises(BiasAuditError, match=r"1 missing \(It isn't 0"):
        outcome(table(hypothesis=[hypotheses[1], *hypotheses[1:]]), FRAME)


def test_many_other_sentences_may_be_another_version_of_the_corpus():
    hypotheses = ["Edited once.", "Edited twice.", *FRAME.hypothesis[2:]]
    assert offered(table(uid=IDS, hypothesis=hypotheses), FRAME.assign(uid=IDS)) == {"uid": 1}


def test_tokenised_sentences_match_under_the_corpuss_own_names():
    hypotheses = [f"it is n't {i} ." for i in range(8)]
    predictions = table(SHUFFLED, sentence1=FRAME.premise, sentence2=hypotheses)
    assert outcome(predictions, SKIPPING) == (1, "sentences", "")


def test_a_repeated_pair_matches_on_sentences_only_if_its_answers_agree():
    corpus = FRAME.iloc[[*range(8), 0]]
    predictions = corpus.rename(columns={"label": "prediction"})
    assert outcome(predictions.iloc[[8, *SHUFFLED]], corpus) == (1, "sentences", "")
    assert outcome(predictions.iloc[SHUFFLED], corpus)[0] == 1
    conflicting = predictions.assign(prediction=[*GOLD, C])
    assert outcome(conflicting, corpus)[0] == 8 / 9
    with pytest.raises(BiasAuditError, match="1 repeated with other answers"):
        outcome(conflicting.iloc[[8, *SHUFFLED]], corpus)


def test_gold_labels_in_the_file_show_that_rows_do_not_line_up():
    gold = [[E, N, C].index(label) for label in GOLD]
    assert outcome(table(label=gold), FRAME)[2] == ""
    shuffled = table(SHUFFLED, label=gold).to_dict("records")
    assert offered(shuffled, FRAME) == {"none": ASTRAY}
    assert "do not line up" in outcome(shuffled, FRAME, id_column="none")[2]


def test_ids_excuse_revised_gold_labels_but_not_those_of_another_split():
    corpus = FRAME.assign(uid=IDS)
    accuracy, _, warnings = outcome(table(uid=IDS, label=[N, *GOLD[1:]]), corpus)
    assert (accuracy, "in at least 1 of 8 rows" in warnings) == (1, True)
    assert offered(table(uid=IDS, label=[E, E, E, N, N, N, C, C]), corpus) == {"uid": 1}


def test_a_series_goes_by_its_index_unless_that_may_only_count():
    corpus, anew = FRAME.iloc[SHUFFLED], pd.Series([GOLD[row] for row in SHUFFLED])
    assert outcome(FRAME.label[::-1], corpus)[:2] == (1, "id")
    assert offered(anew, corpus) == {"pandas index": ASTRAY, "none": 1}
    assert offered(FRAME.label, corpus) == {"pandas index": 1, "none": ASTRAY}


def test_the_index_of_a_sample_or_of_filtered_rows_leaves_one_reading():
    sample, filtered = FRAME.iloc[[7, 2, 5]], FRAME.iloc[[2, 5, 7]]
    assert outcome(sample.label.reset_index(drop=True), sample) == (1, "position", "")
    assert outcome(filtered.label, filtered.reset_index(drop=True)) == (1, "position", "")


def test_pairs_keep_the_frames_index():
    corpus = SKIPPING.iloc[SHUFFLED]
    pairs = probe.evaluate(probe.load_predictions([E] * 8), corpus).pairs
    assert pairs["correct"].sort_index().to_dict() == {i: GOLD[i] == E for i in KEPT}


@pytest.mark.parametrize(
    ("in_file", "in_corpus"), [("item", "item"), ("question_id", "pairID"), ("#", "uid")]
)
def test_an_id_of_an_unusual_name_is_found_by_its_values(in_file, in_corpus):
    predictions = table(SHUFFLED, **{in_file: IDS}).assign(index=range(8)).to_dict("records")
    corpus = FRAME.assign(**{in_corpus: IDS}, index=range(8))
    assert outcome(predictions, corpus) == (1, "id", "")
    with pytest.raises(BiasAuditError, match="1 missing"):
        outcome(predictions[1:], corpus)


def test_a_shared_column_that_repeats_its_values_is_no_id():
    genres = ["news", "fiction"] * 4
    assert outcome(table(genre=genres), FRAME.assign(genre=genres)) == (1, "position", "")


def test_sentences_under_unusual_names_are_found_by_their_content():
    predictions = table(SHUFFLED, left=FRAME.premise, right=FRAME.hypothesis).to_dict("records")
    assert outcome(predictions, FRAME) == (1, "sentences", "")


@pytest.mark.parametrize("name", ["pairID", None])
def test_ids_in_the_index_of_a_frame_or_a_series(name):
    index = pd.Index(IDS, name=name)
    indexed = table().set_index(index).iloc[SHUFFLED]
    for corpus in (FRAME.assign(pairID=IDS), FRAME.set_index(index)):
        assert outcome(indexed, corpus) == (1, "id", "")
        assert outcome(indexed.prediction, corpus) == (1, "id", "")
        assert outcome(table(SHUFFLED, pairID=IDS), corpus) == (1, "id", "")
    assert offered(indexed.prediction, FRAME) == {"none": ASTRAY}


def test_an_index_against_one_that_may_have_been_reset_is_refused():
    assert offered(table(SHUFFLED), FRAME) == {"pandas index": 1, "none": ASTRAY}


@pytest.mark.parametrize("orient", ["columns", "index", "split"])
def test_the_index_in_pandas_json_is_an_id(file, orient):
    indexed = table().set_axis(IDS).iloc[SHUFFLED]
    for predictions in (indexed, indexed.prediction)[: 1 if orient == "columns" else 2]:
        predictions.to_json(file, orient=orient)
        assert outcome(file, FRAME.assign(pairID=IDS)) == (1, "id", "")


def test_row_numbers_of_an_unusual_name():
    predictions = table(SHUFFLED, line=range(1, 9)).to_dict("records")
    assert offered(predictions, FRAME) == {"line": 1, "none": ASTRAY}
    series, triples = FRAME.label[SHUFFLED], FRAME.to_numpy().tolist()
    assert offered(series, triples) == {"pandas index": 1, "none": ASTRAY}


def test_prompts_show_that_rows_are_in_another_order():
    prompts = "Given " + FRAME.premise + " is this so? " + FRAME.hypothesis
    assert outcome(table(prompt=prompts), FRAME) == (1, "position", "")
    shuffled = table(SHUFFLED, prompt=prompts).to_dict("records")
    with pytest.raises(BiasAuditError, match="quotes the sentences of other pairs"):
        outcome(shuffled, FRAME)

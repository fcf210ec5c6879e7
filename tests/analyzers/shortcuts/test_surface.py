import pyarrow as pa
import pyarrow.compute as pc
from helpers import C, E
from hypothesis import given, settings
from hypothesis import strategies as st

import bias_audit
from bias_audit.analyzers.shortcuts import typing_marks
from bias_audit.analyzers.shortcuts.typing_marks import MARKS, marks_of

PIECES = [*"abAB17 .,?'\"’-(é猫\t\u00a0", "the ", " dog", "Ann ", "..."]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map(lambda p: "".join(p).strip())


def marks(text):
    table, (row,) = marks_of(pa.array([text], pa.large_string()))
    return {name for name, has_it in zip(MARKS, table[row], strict=True) if has_it}


def test_marks_by_hand():
    assert marks("A man sleeps.") == {"a final full stop"}
    assert marks("it’s 5, ok") == {
        "a small first letter",
        "a curly apostrophe",
        "a digit",
        "a comma",
        "no final punctuation",
    }
    assert marks("A Dog  Runs !") == {
        "a capital after the start",
        "two spaces in a row",
        "an exclamation mark",
        "a space before the final mark",
    }


@settings(max_examples=150)
@given(st.lists(texts.filter(bool), min_size=1, max_size=6))
def test_a_skeleton_has_the_marks_of_its_text(monkeypatch, sentences):
    monkeypatch.setattr(typing_marks, "_BLOCK_BYTES", 20)
    array = pa.array(sentences, pa.large_string())
    table, rows = marks_of(array)
    for column, pattern in zip(table[rows].T, MARKS.values(), strict=True):
        assert column.tolist() == pc.match_substring_regex(array, f"(?s){pattern}").to_pylist()


def test_the_feature_is_named_and_marked_in_the_pairs():
    triples = [(f"p{i}", f"h{i}{' ' * (i % 2)}", C if i % 2 else E) for i in range(60)]
    result = bias_audit.surface(triples)
    (feature,) = result.to_dict()["features"]
    assert (feature["side"], feature["feature"]) == ("hypothesis", "a space at the end")
    assert (feature["with_cue"], feature["significant"]) == ({E: 0, C: 30}, True)
    assert result.pairs["surface_features"][:2].tolist() == ["", "hypothesis: a space at the end"]

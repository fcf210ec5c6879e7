import pytest
from helpers import C, E, N, read, triples_of

from bias_audit import BiasAuditError
from bias_audit.core.records import as_json

CLEAN = [("A man, tired.", "He rests.", E), ("A dog.", "A cat.", C)]
TSV = "premise\thypothesis\tlabel\n"


@pytest.mark.parametrize(
    "content",
    [
        'premise,hypothesis,label\r\n"A man, tired.",He rests.,e\r\nA dog.,A cat.,c\r\n',
        'premise,hypothesis,label\r"A man, tired.",He rests.,e\rA dog.,A cat.,c\r',
        "\ufeffsep=;\n PREMISE ;Hypothesis;Label\nA man, tired.;He rests.;ENTAILS\n"
        "A dog.;A cat.; C ",
        'Our "corpus\n\nid,Sentence A,Sentence B,label,\n1,"A man, tired.",He rests.,e,\n,,,,\n'
        "2,A dog.,A cat.,c,,,\n\n",
        'label, premise, hypothesis\ne, "A man, tired.", "He rests."\nc, "A dog.", A cat.\n',
        "A man, tired.\tHe rests.\tentails\nA dog.\tA cat.\tcontradictory\n",
    ],
)
def test_ordinary_ways_of_saving_give_the_clean_result(file, content):
    corpus = read(file, content)
    assert triples_of(corpus) == CLEAN
    assert corpus.summary().rows == 2


def test_unbalanced_quotes_in_a_tsv_are_text(file):
    corpus = read(file, TSV + '"Hello\tb\te\nc\td\tn\n"So" she said\tf\tc\n')
    assert triples_of(corpus) == [('"Hello', "b", E), ("c", "d", N), ('"So" she said', "f", C)]


def test_quotes_that_would_join_two_fields_are_text(file):
    assert triples_of(read(file, TSV + '"a\tb"\te\n')) == [('"a', 'b"', E)]


def test_a_tsv_that_reads_in_two_ways_is_refused(file):
    content = TSV + '"a\tb\te\nc"\td\tn\n'
    with pytest.raises(BiasAuditError, match=r"tsv-literal.*tsv-quoted"):
        read(file, content)
    assert len(read(file, content, input_format="tsv-literal")) == 2
    assert triples_of(read(file, content, input_format="tsv-quoted")) == [("a\tb\te\nc", "d", N)]


@pytest.mark.parametrize(
    "content",
    [
        'premise,hypothesis,label\na,b,e\n"cut he',
        TSV + 'a\tb\te\n"cut he',
        TSV + 'a\tb\te\n"cut\nhe\n',
        'label\tpremise\thypothesis\ne\ta\tb\ne\ta\t"cut he',
    ],
)
def test_a_truncated_quoted_field_is_an_error(file, content):
    with pytest.raises(BiasAuditError, match="line 3: a quoted field is not closed"):
        read(file, content)


def test_too_many_fields_is_an_error_that_names_the_line(file):
    with pytest.raises(BiasAuditError, match="line 4 has 4 fields"):
        read(file, 'premise,hypothesis,label\n"two\nlines",b,e\nA man, tired,b,e\n')


def test_under_glues_header_the_last_field_is_gold(file):
    content = "sentence1\tsentence2\tlabel1\tgold_label\na\tb\tn\tn\tc\te\nc\td\tn\tc\n"
    assert read(file, content).labels == [E, C]


def test_each_row_is_used_or_counted(file):
    rows = "a\tb\te\n" * 9 + "a\t \te\na\tb\t-\na\tb\n" + TSV + "\t\tTotal\n\t\t\n"
    summary = as_json(read(file, TSV + rows).summary())
    assert (summary["rows"], summary["pairs"]) == (14, 9)
    assert summary["skipped"] == {"unlabelled": 2, "empty_sentence": 2, "repeated_header": 1}


def test_a_headerless_file_with_two_columns_of_labels_is_refused(file):
    with pytest.raises(BiasAuditError, match="cannot tell which columns"):
        read(file, "a b\tc d\te\tn\n")
    by_number = {"premise_column": "2", "hypothesis_column": "1", "label_column": "4"}
    assert triples_of(read(file, "a b\tc d\te\tn\n", **by_number)) == [("c d", "a b", N)]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_must_be_named(file, encoding):
    content = (TSV + "café\tb\te\n").encode(encoding)
    with pytest.raises(BiasAuditError, match="encoding="):
        read(file, content)
    assert read(file, content, encoding=encoding).premises == ["café"]


def test_pairs_above_the_header_are_not_taken_for_a_title(file):
    with pytest.raises(BiasAuditError, match="line 1 looks like a labelled pair"):
        read(file, "a\tb\te\n" + TSV + "c\td\tn\n")


def test_rows_are_numbered_as_pandas_would(file):
    corpus = read(file, "premise,hypothesis,label\na,b,e\n\n,,\nc,d,n\n")
    assert corpus.to_frame()["row"].tolist() == [1, 3]


def test_two_column_numbers_are_not_enough(file):
    with pytest.raises(BiasAuditError, match="give all three columns by number"):
        read(file, "entailment\ta b\tc d\n", premise_column="2", hypothesis_column="3")

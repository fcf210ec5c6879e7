import csv
import io
import json
import re
from pathlib import Path

import pytest
from helpers import TRIPLES, C, E, N, records, triples_of
from pyarrow.parquet import read_table
from wcwidth import wcswidth

import bias_audit
from bias_audit.core.stats import Test as Outcome
from bias_audit.render.data_files import save_rows
from bias_audit.render.numbers import cited, pvalue

AUDITS = [
    "overlap",
    "antonyms",
    "negation",
    "ngrams",
    "containment",
    "length",
    "baseline",
    "report",
]
HOSTILE = "=1+<script>|$x_{\\frac}$ 5% \x1b[31m [a](b) " + "猫" * 80
CORPORA = {
    "one pair": [("a", "b", E)],
    "one label": [(f"a {i}", f"not b {i % 2}", E) for i in range(12)],
    "no words": [("...", "!", E), ("?", "!", C)] * 6,
    "two-way": [(f"a man {i}", "no woman", [E, "not_entailment"][i % 2]) for i in range(12)],
}


@pytest.fixture(scope="module")
def hostile():
    rows = records([(HOSTILE, HOSTILE, C), *TRIPLES])
    rows = [row | {"genre": HOSTILE[: 45 + i % 2]} for i, row in enumerate(rows)]
    return bias_audit.report(rows, by="genre", details=True)


@pytest.mark.parametrize("corpus", CORPORA)
@pytest.mark.parametrize("audit", AUDITS)
def test_every_audit_shows_a_degenerate_corpus_in_every_way(audit, corpus):
    rows = [row | {"half": i % 2} for i, row in enumerate(records(CORPORA[corpus]))]
    result = getattr(bias_audit, audit)(rows, by="half", examples=2)
    assert json.loads(result.render("json"))["analysis"] == audit
    assert len(list(csv.DictReader(io.StringIO(result.render("csv"))))) == len(result.to_frame())
    assert max(map(len, result.render("text").splitlines())) <= 100
    for form in ("text", "markdown", "latex"):
        assert not re.search(r"\b(nan|inf|None)\b(?! of)", result.render(form))
    assert len(result.pairs) == len(rows)
    assert result.plot().axes
    assert result.methods().startswith("We audited")


def test_a_terminal_gets_no_control_characters_and_no_long_lines(hostile):
    text = hostile.render("text")
    assert "\x1b" not in text + hostile.render("csv") + hostile.render("json")
    assert r"\x1b[31m" in text
    assert max(map(wcswidth, text.splitlines())) <= 100


def test_a_notebook_gets_tables_and_no_markup(hostile):
    assert "<table>" in hostile._repr_html_()
    assert "<script>" not in hostile._repr_html_()


def test_a_spreadsheet_gets_no_formula(hostile, tmp_path):
    assert "\n'=1+" in hostile.render("csv")
    frame = bias_audit.overlap([("@a", "-b", E), ("+c", "-1.5", N)]).pairs
    save_rows([frame], tmp_path / "pairs.csv")
    saved = bias_audit.read_corpus(tmp_path / "pairs.csv")
    assert triples_of(saved) == [("'@a", "'-b", E), ("'+c", "-1.5", N)]


@pytest.mark.parametrize("ending", ["csv", "tsv", "jsonl", "parquet"])
def test_saved_pairs_read_back(tmp_path, ending):
    rows = [row | {"mixed": [1, "a", None][i]} for i, row in enumerate(records(TRIPLES))]
    save_rows([bias_audit.report(rows).pairs], tmp_path / f"pairs.{ending}")
    assert triples_of(bias_audit.read_corpus(tmp_path / f"pairs.{ending}")) == TRIPLES


@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet"])
def test_pairs_saved_in_blocks_are_those_saved_whole(tmp_path, monkeypatch, ending):
    extras = [{"mixed": 1, "number": 1, "deep": {"a": 1}}, {"mixed": "a", "number": 2.5}]
    extras.append({"late": "x", "deep": {"b": "y"}})
    rows = [row | extra for row, extra in zip(records(TRIPLES), extras, strict=True)]
    read = read_table if ending == "parquet" else Path.read_text
    saved = []
    for size in (1, 100):
        monkeypatch.setattr("bias_audit.data.originals._BLOCK_PAIRS", size)
        bias_audit.report(rows)._save_pairs(tmp_path / f"{size}.{ending}")
        found = read(tmp_path / f"{size}.{ending}")
        saved.append(found if isinstance(found, str) else json.dumps(found.to_pylist()))
    assert saved[0] == saved[1]
    assert all(value in saved[0] for value in ("late", "2.5", "y"))


@pytest.mark.parametrize(
    ("ending", "magic"), [("png", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_dollar_signs_in_a_figure_are_not_mathematics(tmp_path, ending, magic):
    result = bias_audit.cue_table(TRIPLES, [True, False, False], name=r"$\nonsense{$")
    assert result.plot(tmp_path / f"figure.{ending}")._repr_png_().startswith(b"\x89PNG")
    assert (tmp_path / f"figure.{ending}").read_bytes().startswith(magic)


def test_the_cues_words_are_marked():
    triples = [("Two MEN wait.", "A woman isn’t here.", C)]
    assert "P: Two *MEN* wait.\n    H: A *woman* isn't here." in str(bias_audit.antonyms(triples))
    assert "H: A woman is*n't* here." in str(bias_audit.negation(triples))


@pytest.mark.parametrize(
    ("log10", "shown"),
    [(0, "1"), (-2, "0.01"), (-3.0001, "1.0e-3"), (-10, "1.0e-10"), (-861.3, "< 1e-10")],
)
def test_a_tiny_p_value_is_shown_as_a_bound(log10, shown):
    assert pvalue(Outcome("any", log10)) == shown


def test_a_sentence_gives_a_p_value_one_relation():
    assert cited(Outcome("fisher", -2)) == "Fisher's exact test, p = 0.01"
    assert cited(Outcome("fisher", -313.3)) == "Fisher's exact test, p < 1e-10"


def test_the_signature_changes_with_each_setting_that_changes_a_figure():
    results = [
        bias_audit.negation(TRIPLES),
        bias_audit.negation(TRIPLES, top=2),
        bias_audit.negation(TRIPLES, paper=True),
        bias_audit.negation(TRIPLES, ngram="x"),
        bias_audit.negation(TRIPLES, ngram="y"),
        bias_audit.negation(bias_audit.read_corpus(TRIPLES, pretokenized=True)),
        bias_audit.negation(bias_audit.read_corpus(TRIPLES, label_names="neutral=contradiction")),
    ]
    assert len({result.signature for result in results}) == len(results)

"""Tables are understood without the manual, and flags are named only in hints."""

import re
import shlex

import pytest
from helpers import C, E, N, records, triples_of
from weighted_words import WeightedWords

import bias_audit
from bias_audit import probe
from bias_audit.render.blocks import Advice, Examples, Hint, Paragraph, Table


def prose(result):
    return " ".join(str(result).split())


@pytest.fixture(scope="module")
def results(example):
    triples = triples_of(example)
    rows = [
        row | {"genre": "ab"[i % 2]} for i, row in enumerate(records([*triples, triples[1]] * 2))
    ]
    return [
        bias_audit.report(rows, eval=triples, by="genre", details=True),
        bias_audit.leakage(triples, eval=triples[:50]),
        bias_audit.split(triples),
        bias_audit.mend(triples, only="negation"),
        probe.explain(WeightedWords(no=(C, 5)), triples, sample=30, trained_on=triples),
    ]


def blocks_of(results):
    for result in results:
        view = result._view
        yield from view.blocks()
        yield from view.part_blocks(result._parts)


def test_only_hints_name_a_flag_or_a_command(results):
    names_one = re.compile(r"--[a-z]|`|bias-audit")
    hints = 0
    for block in blocks_of(results):
        match block:
            case Hint(text):
                hints += bool(names_one.search(text))
            case Paragraph(text) | Examples(caption=text):
                assert not names_one.search(text)
            case Table(caption=first, reading=second) | Advice(finding=first, remedy=second):
                assert not names_one.search(first + second)
    assert hints >= 5


def test_every_table_has_a_caption_and_no_cell_reads_as_a_fraction(results):
    tables = [block for block in blocks_of(results) if isinstance(block, Table)]
    assert len(tables) > 20
    assert all(table.caption for table in tables)
    cells = [cell for table in tables for row in [table.headers, *table.rows] for cell in row]
    assert not [cell for cell in cells if " / " in cell]


def test_a_rare_word_has_its_smoothing_explained():
    # Neutral is over a third of the corpus, so smoothing pulls the word's PMI to just under 0.
    pairs = [(f"p{i}", f"h{i}", label) for i, label in enumerate([E, C] * 300 + [N] * 324)]
    pairs += [(f"q{i}", f"tall g{i}", label) for i, label in enumerate([N] * 9 + [E, C])]
    result = bias_audit.ngrams(pairs, details=True)
    (tall,) = (each for each in result.to_dict()["ngrams"] if each["ngram"] == "tall")
    assert tall["pmi"] == pytest.approx(-0.016, abs=0.001)  # ln((109 / 311) / (333 / 935))
    assert "Smoothed PMI" in prose(result)
    assert "adding 100 to the n-gram's count under each label" in prose(result)
    assert "mooth" not in prose(bias_audit.ngrams(pairs, smoothing=0).details).split("Signature")[0]


def test_a_subset_that_is_nearly_the_corpus_is_not_drawn(example):
    nearly_all = len(example) - 2
    result = bias_audit.negation(example, top=[nearly_all, 20], details=True)
    (chart,) = result._view.charts()
    assert chart.groups == ["All pairs", "Top 20 by overlap"]
    assert f"({nearly_all / len(example):.1%} of the corpus)" in prose(result)
    assert len(result.to_dict()["subsets"]) == 3
    shown = prose(bias_audit.overlap(example, top=[nearly_all, 20]))
    assert "Of the 20 pairs with the highest overlap" in shown
    assert "nearly the whole corpus" in shown


def test_a_mix_that_does_worse_than_its_best_rule_says_why():
    def corpus(name, long_label):
        """A negation marks 60 of 100 contradictions, and one label has the long hypotheses."""
        return [
            (
                f"{name}{label}{i}",
                f"{'not' if label == C and i < 60 else 'so'} h{name}{label}{i}"
                + f" x{i}{name} y{i}{name} z{i}{name}" * (label == long_label),
                label,
            )
            for label in (E, C)
            for i in range(100)
        ]

    only = ["negation", "length"]
    assert "gains less" not in prose(bias_audit.report(corpus("a", C), only=only))
    assert (
        "'All together' gains less than the rule for negation, since its mix of rules was fitted "
        "to the training corpus"
    ) in prose(bias_audit.report(corpus("a", C), eval=corpus("b", E), only=only))


def test_a_report_shows_no_table_of_zeros_for_leakage(example):
    unrelated = [(f"zig{i} zag{i}", f"zog{i}", (E, N, C)[i % 3]) for i in range(30)]
    result = bias_audit.report(example, eval=unrelated, only="length")
    section = re.search(r'<section id="leakage">.*?</section>', result.render("html"), re.S)[0]
    assert "none shares a sentence with the training corpus" in section
    assert "<table" not in section
    assert "<img" not in section


def test_the_command_that_reads_a_suite_back_has_a_line_of_its_own(cli):
    path = "a name with spaces, and long enough to be wrapped.jsonl"
    lines = cli("suite", "syntax", "-o", path).stdout.splitlines()
    assert f"bias-audit probe {shlex.quote(path)} --predictions ANSWERS" in lines

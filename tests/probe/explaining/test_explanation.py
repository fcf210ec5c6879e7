import csv
import html
import io
import json
import re
import sys

import pytest
from helpers import C, E, N, jsonl, records, write
from wcwidth import wcswidth
from weighted_words import WeightedWords

from bias_audit import probe
from bias_audit.cli.outputs import _wants_colour

MODEL = WeightedWords(no=(C, 5), dog=(E, 2))
PAIRS = [("A dog runs.", "Here no one runs.", N), *[("A cat.", "So no sits.", C)] * 4]
COLOUR = re.compile("\x1b\\[[0-9;]*m")


@pytest.fixture
def explain(cli, tmp_path, monkeypatch):
    """The command, with a model that needs no torch."""
    monkeypatch.setattr("bias_audit.models.command_options.load_model", lambda *_, **__: MODEL)
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    write(tmp_path / "pairs.jsonl", jsonl(records(PAIRS)))
    return lambda *more, **options: cli("explain", "pairs.jsonl", "--model=m.pt", *more, **options)


def test_a_pair_is_legible_with_no_colour(explain):
    assert (
        "  Row 1: gold neutral; predicted contradiction (60.0%), wrong; cues: negation\n"
        "    P: A dog[-15] runs.\n"
        "    H: Here no[+40] one runs.\n"
    ) in explain("--row=1").stdout


@pytest.mark.parametrize(
    ("format", "supporting", "opposing"),
    [
        ("markdown", "<b>no</b><sub>+40</sub>", "<i>dog</i><sub>-15</sub>"),
        ("latex", r"\textbf{no}$_{+40}$", r"\textit{dog}$_{-15}$"),
    ],
)
def test_the_sign_shows_in_print(format, supporting, opposing):
    shown = probe.explain(MODEL, PAIRS, row=1).render(format).replace("\\+", "+")
    assert supporting in shown
    assert opposing in shown.replace("\\-", "-")


def test_the_page_and_a_notebook_colour_the_two_signs_apart():
    result = probe.explain(MODEL, PAIRS, row=1)
    for page in (result.render("html"), result._repr_html_()):
        found = re.findall(r'background:#(..)..(..)[^"]*">(\w+)<sub[^>]*>([^<]*)', page)
        assert [(word, shown, blue > red) for red, blue, word, shown in found] == [
            ("dog", "−15", False),
            ("no", "+40", True),
        ]


def test_colour_adds_nothing_but_colour():
    result = probe.explain(MODEL, premise="A dog 很 runs. " * 20, hypothesis="So no. " * 20)
    coloured = result._text(colour=True)
    assert len(set(COLOUR.findall(coloured))) == 3  # for, against and off
    assert COLOUR.sub("", coloured) == result.render()
    for line in coloured.splitlines():
        assert not line.startswith("\x1b")  # which would colour its indent
        assert COLOUR.findall(line)[-1:] in ([], ["\x1b[0m"])
    assert max(map(wcswidth, result.render().splitlines())) <= 100


@pytest.mark.parametrize(
    ("is_terminal", "environment", "expected"),
    [
        (True, {}, True),
        (False, {}, False),
        (True, {"NO_COLOR": "1"}, False),
        (True, {"TERM": "dumb"}, False),
        (False, {"FORCE_COLOR": "1"}, True),
        (False, {"FORCE_COLOR": "0"}, False),
    ],
)
def test_when_colour_is_used(monkeypatch, is_terminal, environment, expected):
    for name in ("NO_COLOR", "FORCE_COLOR", "TERM"):
        monkeypatch.setenv(name, environment.get(name, ""))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: is_terminal)
    assert _wants_colour() is expected


def test_a_saved_file_never_has_colour(explain, monkeypatch, tmp_path):
    monkeypatch.setenv("FORCE_COLOR", "1")
    assert COLOUR.search(explain().stdout)
    explain("-o", "out.txt")
    assert not COLOUR.search((tmp_path / "out.txt").read_text())


def test_the_command_prints_what_the_function_returns_and_the_cost_apart(explain):
    outcome = explain("--sample=4", "--seed=2", "--trained-on=pairs.jsonl", "--format=json")
    expected = probe.explain(MODEL, "pairs.jsonl", sample=4, seed=2, trained_on="pairs.jsonl")
    assert outcome.stdout == expected.render("json")
    assert "Explaining 4 pairs takes" in outcome.stderr
    assert "sample:4 seed:2" in json.loads(outcome.stdout)["signature"]


def test_csv_has_a_row_for_each_word_and_pairs_one_for_each_pair(explain, tmp_path):
    outcome = explain("--wrong", "--format=csv", "--pairs=explained.jsonl")
    words = list(csv.DictReader(io.StringIO(outcome.stdout)))
    assert [word["word"] for word in words] == ["A", "dog", "runs", "Here", "no", "one", "runs"]
    assert (words[4]["side"], words[4]["start"], words[4]["end"]) == ("hypothesis", "5", "7")
    assert float(words[4]["importance"]) == pytest.approx(0.4)
    (pair,) = map(json.loads, (tmp_path / "explained.jsonl").read_text().splitlines())
    assert (pair["row"], pair["correct"], pair["cue:negation"]) == (1, False, True)
    assert (pair["top_premise_word"], pair["top_hypothesis_word"]) == (None, "no")


def test_examples_limits_what_is_shown_and_not_the_data():
    result = probe.explain(MODEL, PAIRS, examples=2)
    assert result.render().count("  Row ") == 2
    assert "2 of the 5 pairs" in result.render()
    assert len(result.to_dict()["pairs"]) == 5


LONG = " ".join(f"dog filler{number} no" for number in range(300))


@pytest.mark.parametrize(
    ("pairs", "options"),
    [
        (PAIRS * 20, {}),
        (PAIRS * 20, {"row": range(1, 41)}),
        (PAIRS * 20, {"trained_on": PAIRS * 20, "wrong": True}),
        ([(LONG, LONG, C)], {}),
        ([(LONG, LONG, C)] * 4, {}),
    ],
)
def test_any_explanation_fits_on_a_screen_with_a_pair(pairs, options):
    result = probe.explain(WeightedWords(no=(C, 0.1), dog=(E, 0.05)), pairs, **options)
    lines = result.render().splitlines()
    assert len(lines) <= 60
    assert max(map(len, lines)) <= 100
    assert "  Row 1:" in result.render()
    assert str(result.details).count("  Row ") == (40 if "row" in options else min(len(pairs), 20))


def test_the_screen_the_page_and_latex_start_with_the_word_that_pushes_hardest():
    # Without "no", contradiction falls from 6/10 to 1/5 once, and from 6/8 to 1/3 four times.
    result = probe.explain(MODEL, PAIRS)
    for format in ("text", "html", "latex"):
        shown = " ".join(result.render(format).split())
        assert "in the hypothesis pushes hardest: 41.3 points towards contradiction" in shown
    assert result.render("latex").count(r"\begin{tabular}") == 1


def test_a_span_is_shown_with_the_fall_of_all_its_words():
    premise = " ".join(["a b c dog"] * 9 + ["a b c d"] * 23)
    shown = probe.explain(WeightedWords(dog=(E, 1)), premise=premise, hypothesis="So.").render()
    # Of nine spans that matter alike, eight are cut again. Each is worth 10/12 - 9/11.
    assert " ".join(shown.split()).count("{a b c dog}[+2]") == 1
    assert shown.count("dog[+2]") == 8


def test_a_long_stretch_with_no_weight_is_abridged_between_words():
    result = probe.explain(MODEL, premise="filler " * 900 + "dog", hypothesis="So.")
    shown = " ".join(result.render().split())
    assert "filler [...] filler" in shown
    assert "filler dog[+27]" in shown  # 3/5 - 1/3
    assert shown.count("filler") < 100


@pytest.mark.parametrize(
    ("row", "title", "word"),
    [
        (1, "Row 1: predicted contradiction", "dog"),
        (None, "Push towards contradiction", "no (hypothesis)"),
    ],
)
def test_a_figure_of_one_pair_or_of_the_sample(row, title, word):
    (axes,) = probe.explain(MODEL, PAIRS, row=row).plot().axes
    assert title in (axes.get_title("left"), axes.get_title())
    assert word in [label.get_text() for label in axes.get_yticklabels()]


@pytest.mark.parametrize(
    ("more", "status", "message"),
    [
        ("--model=other.pt", 2, "Give one --model"),
        ("--prompt=a --prompt=b", 2, "Give one --prompt"),
        ("--row=1 --wrong", 2, "--row names the pairs"),
        ("--sample=0", 2, "--sample must be 1 or more"),
        ("--row=9", 1, "no pair in row 9"),
        ("--method=pooling", 1, "--method pooling needs an InferSent encoder"),
        ("--trained-on=missing.jsonl", 1, "missing.jsonl: no such file"),
        ("-o pairs.jsonl", 1, "pairs.jsonl is also an input"),
    ],
)
def test_a_bad_command_line(explain, more, status, message):
    assert message in explain(*more.split(), status=status).stderr


def test_a_users_text_stays_text():
    word = "<b>$x_1$|=1+1"
    sentence = f"{word} <script>alert(1)</script> \\input{{a}} **b** \x1b[31m \u202e & [c](d)"
    model = WeightedWords()
    model.name = "<i>name"
    model.predict_proba = lambda p, h: [
        [0.1, 0.1, 0.8] if word in t else [0.4, 0.3, 0.3] for t in h
    ]
    result = probe.explain(model, [(f"p{n}", sentence, C) for n in range(4)])
    assert word in set(result.to_frame().query("importance > 0")["word"])
    for page in (result.render("html"), result._repr_html_()):
        assert html.escape(word) in page
        assert not re.search("<script|<i>|<b>[$]|\x1b|\u202e", page)
    assert not re.search(r"(?<!\\)(<script|\*\*b|\[c\]\()", result.render("markdown"))
    assert not re.search(r"\\input|(?<!\\)[$]x", result.render("latex"))
    assert not re.search("\x1b\\[31m|\u202e", result._text(colour=True))

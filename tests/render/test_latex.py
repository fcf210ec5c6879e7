import re

import pytest
from every_result import RUNS, result_of
from helpers import TRIPLES
from tex import compile_latex, needs_latex

import bias_audit
from bias_audit.render.blocks import Advice, Example, Examples, Heading, Hint, Note, Table
from bias_audit.render.latex.document import render
from bias_audit.render.latex.escaping import escaped, typeset


def without_comments(latex):
    return re.sub(r"(?m)^%.*\n", "", latex)


@pytest.fixture(scope="module")
def everything():
    return [result_of(run).details.render("latex") for run in RUNS]


@pytest.fixture(scope="module")
def for_paper():
    return [result_of(run).render("latex") for run in RUNS]


@needs_latex
def test_what_is_written_by_default_compiles_and_fits(for_paper, tmp_path):
    header = for_paper[0].splitlines()[0].removeprefix("% Needs ")
    assert compile_latex(tmp_path, header, "\\clearpage\n".join(for_paper), "twocolumn") == []


@needs_latex
@pytest.mark.parametrize("options", ["10pt", "12pt", "twocolumn"])
def test_every_result_compiles_under_its_own_header_and_fits(everything, tmp_path, options):
    (header,) = {latex.splitlines()[0].removeprefix("% Needs ") for latex in everything}
    assert compile_latex(tmp_path, header, "\\clearpage\n".join(everything), options) == []


@needs_latex
def test_no_table_fits_only_by_shrinking_much(everything, tmp_path):
    header = r"\usepackage{array, booktabs}\newcommand{\resizebox}[3]{#3}"
    faults = compile_latex(tmp_path, header, "\\clearpage\n".join(everything))
    assert max((float(re.search(r"([\d.]+)pt too wide", f)[1]) for f in faults), default=0) < 40


@needs_latex
def test_a_table_that_is_too_wide_would_be_noticed(tmp_path):
    (fault,) = compile_latex(tmp_path, "", r"\noindent\mbox{" + "wide " * 40 + "}")
    assert fault.startswith("Overfull")


def test_each_table_has_a_caption_and_a_label_of_its_own(everything):
    latex = "".join(everything)
    labels = re.findall(r"\\caption\{\S.*\}\n\\label\{(.+)\}", latex)
    assert len(set(labels)) == latex.count(r"\begin{tabular}") > 100


def test_no_result_names_a_flag(everything, for_paper):
    text = without_comments("".join([*everything, *for_paper]))
    assert not re.findall(r".*(?:-(?:\\/)?-[a-z]|bias-audit [a-z]|What to do).*", text)


def test_a_cut_table_keeps_every_cell_beside_the_name_of_its_row():
    headers = ["Part", *(f"Column {column}" for column in range(12))]
    rows = [[f"r{r}", *(f"{r}.{c} [10.0, 20.0]" for c in range(12))] for r in range(70)]
    latex = render([Table("Gains", headers, rows)], "run")
    found = [line.split(" & ") for line in re.findall(r"(?m)^(r\d.*) \\\\$", latex)]
    cells = sorted((name, cell) for name, *others in found for cell in others)
    assert cells == sorted((name, cell) for name, *others in rows for cell in others)
    assert latex.count(r"Continued from Table~\ref{tab:run:gains}") == latex.count("toprule") - 1


def test_a_caption_names_the_section_that_its_table_floats_away_from():
    latex = render([Heading("Part: fiction"), Table("Labels", ["a"], [["b"]], "They differ.")], "x")
    assert r"\caption{Part: fiction. Labels. They differ.}" in latex
    assert "section" not in latex


def test_advice_goes_and_a_warning_stays():
    blocks = [
        Hint("Add a flag."),
        Advice(1, "Negation", "It tells the label.", "Rewrite the pairs."),
        Note("The labels were guessed; if that is wrong, add --label-names. Check them."),
    ]
    latex = render(blocks, "run")
    assert "% The labels were guessed; if that is wrong, add --label-names." in latex
    assert without_comments(latex).split("\n\n")[1:-1] == [
        r"\paragraph{Negation.} It tells the label.",
        r"\emph{Note:} The labels were guessed. Check them.",
    ]


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("|$x_{\\frac}$ 5%", r"\textbar{}\$x\_\{\textbackslash{}frac\}\$ 5\%"),
        ("--pairs --- a-b", r"-\/-pairs -\/-\/- a-b"),
        ("""She said "no", ('never').""", "She said ``no'', (`never')."),
        ("'s and n't, the dogs' bowls", "'s and n't, the dogs' bowls"),
        ("[a] [b]", "{}[a] [b]"),
        ("café naïve", r"caf\'{e} na\"{i}ve"),
        ("a 猫 b", r"a \unicodetext{猫}{U+732B} b"),
        ("ب ت", r"\unicodetext{ب ت}{U+0628 U+062A}"),
    ],
)
def test_text_is_escaped(text, latex):
    assert escaped(text) == latex


@pytest.mark.parametrize(
    ("text", "latex"),
    [
        ("-0.6 [-1.2, 0.1]", "$-0.6$ [$-1.2$, 0.1]"),
        ("1.8e-4", r"$1.8{\times}10^{-4}$"),
        ("< 1e-10", "$< 10^{-10}$"),
        ("(test, p < 1e-10).", "(test, $p < 10^{-10}$)."),
        ("p = 0.012.", "$p = 0.012$."),
        ("run-1e-5.pt and top-10", "run-1e-5.pt and top-10"),
    ],
)
def test_numbers_are_typeset(text, latex):
    assert typeset(text) == latex


def test_a_quote_opens_beside_a_marked_word():
    sentence = [('He said "', False), ("no", True), ('" twice.', False)]
    latex = render([Examples("Pairs", [Example("row 1", sentence, [])], ("p", "h"))], "run")
    assert r"He said ``\textbf{no}'' twice." in latex


def test_the_header_speaks_of_other_scripts_only_where_there_are_some():
    assert "LuaLaTeX" in result_of("other scripts").details.render("latex")
    assert "LuaLaTeX" not in bias_audit.negation(TRIPLES).render("latex")


def test_a_paper_does_not_learn_the_folders_of_its_author():
    latex = result_of("explain").details.render("latex")
    assert "example.jsonl" in latex
    assert "data/" not in latex

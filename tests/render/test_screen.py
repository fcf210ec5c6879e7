"""What gives way when a result is cut to one screen."""

from bias_audit.render.blocks import Example, Examples, Note, Table
from bias_audit.render.text import render_one_screen


def test_a_cut_table_counts_the_findings_that_it_hides():
    table = Table("", ["Row"], [[f"r{n}"] for n in range(30)], present=[n < 23 for n in range(30)])
    text = render_one_screen([table])
    assert "--details has 10 more rows, and in 3 of them something is present." in text


def test_the_answer_and_its_warnings_do_not_make_way_for_examples_that_were_asked_for():
    table = Table("", ["Row"], [[f"r{n}"] for n in range(9)])
    pairs = Examples("", [Example("row", [("a", False)], [("b", False)])] * 30, ("p", "h"))
    text = render_one_screen([Note("Beware."), table, pairs])
    assert "r8" in text and "Beware." in text

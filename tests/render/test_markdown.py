"""Markdown is read back by a CommonMark parser with GitHub's tables."""

import html
import re
from pathlib import Path

import pytest
from every_result import for_every_run, result_of
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

import bias_audit
from bias_audit.render import markdown
from bias_audit.render.blocks import Advice, Example, Examples, Heading, Note, Paragraph, Table

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"\\`*_|$~[]()<>&#+-=!:.^ a1猫", "    ", "10. ", "---", "<b>", "&amp;", "](", "http://"]
texts = st.lists(st.sampled_from(PIECES), max_size=6).map("".join).filter(str.strip)


def parsed(*blocks):
    return PARSER.render(markdown.render(blocks))


def inside(tag, page):
    """The text of each such element, which must have no markup in it."""
    return [html.unescape(text) for text in re.findall(rf"<{tag}(?: [^>]*)?>([^<]*)</{tag}>", page)]


@settings(max_examples=300)
@given(texts)
def test_any_text_is_shown_as_it_is(text):
    shown = text.strip()
    assert inside("p", parsed(Paragraph(text))) == [shown]
    assert inside("h3", parsed(Heading(text))) == [shown]
    assert html.unescape(parsed(Note(text))).endswith(f"{text.rstrip()}</p>\n</blockquote>\n")
    table = parsed(Table(text, [text, "b"], [[text, text]], text))
    assert [inside(tag, table) for tag in ("strong", "th", "td", "p")] == [
        [shown],
        [shown, "b"],
        [shown, shown],
        [shown],
    ]


@settings(max_examples=300)
@given(st.lists(st.tuples(texts, st.booleans()), min_size=1, max_size=4))
def test_just_the_marked_stretches_are_bold(sentence):
    page = parsed(Examples("Pairs", [Example("row 1", sentence, [])], ("premise", "hypothesis")))
    line = re.search("<li>Premise: (.*)</li>", page)[1]
    assert inside("b", line) == [text for text, is_marked in sentence if is_marked]
    assert (
        html.unescape(re.sub("</?b>", "", line)).strip() == "".join(t for t, _ in sentence).strip()
    )


def test_a_full_stop_can_be_marked():
    example = Example("row 1", [("It rains", False), (".", True)], [])
    assert "It rains<b>.</b>" in parsed(Examples("Pairs", [example], ("premise", "hypothesis")))


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("see http://a.b/c_", r"see http\://a.b/c\_"),
        ("www.a.b", r"www\.a.b"),
        ("a[^1]", r"a\[^1]"),
        ("[x] done", r"\[x] done"),
        ("-1.0 [-2.0, 0.5] not_entailment", "-1.0 [-2.0, 0.5] not_entailment"),
    ],
)
def test_what_only_github_reads_as_markup_is_escaped_and_little_else(text, written):
    assert markdown.render([Paragraph(text)]) == f"{written}\n"


@for_every_run
def test_no_markup_of_ours_is_left_showing(run):
    written = result_of(run).render("markdown")
    page = PARSER.render(written)
    assert page.count("<table>") == len(re.findall(r"(?m)^\| (?::--|--:) ", written))
    assert not re.search(r"\*\*|\\[^\w\s]", page)


def test_a_dataset_card_has_commands_as_code_and_no_folders_or_hints(tmp_path):
    advice = Advice(1, "Title", "Found.", "Run `mend a_b_ *c*` now.")
    assert "Run `mend a_b_ *c*` now." in markdown.render([advice])
    path = tmp_path / "secret" / "pairs.jsonl"
    path.parent.mkdir()
    path.write_bytes((Path(bias_audit.__file__).parent / "data/example.jsonl").read_bytes())
    card = bias_audit.report(path).render("markdown")
    assert "pairs.jsonl" in card and "secret" not in card and not re.search("--[a-z]", card)

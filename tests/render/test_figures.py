import warnings

import matplotlib
import pytest
from every_result import for_every_run, result_of
from helpers import EXAMPLE, TRIPLES
from matplotlib.figure import Figure
from matplotlib.text import Text

import bias_audit
from bias_audit.core.errors import BiasAuditWarning, UsageError
from bias_audit.render import fonts


def shown_texts(figure):
    """Without the labels of ticks that lie outside the axes, which are not drawn."""
    (axes,) = figure.axes
    legends = [text for legend in figure.legends for text in legend.get_texts()]
    return [*figure.texts, *legends, axes.xaxis.label, axes.yaxis.label, *axes.texts]


@for_every_run
def test_a_chosen_figure_is_a_column_wide_legible_and_whole(run):
    result = result_of(run)
    for number in list(result.figures)[: 10 if run == "report" else 2]:
        figure = result.plot(figure=number)
        figure.draw_without_rendering()
        assert figure.get_figwidth() == 3
        assert min(text.get_fontsize() for text in figure.findobj(Text) if text.get_text()) > 6.5
        for text in filter(Text.get_text, shown_texts(figure)):
            assert all(figure.bbox.contains(*p) for p in text.get_window_extent().corners()), text


def test_a_figure_is_chosen_by_number_or_by_words_of_its_title():
    result = result_of("report")
    for choice in (1, "1", "GAIN", result.figures[1]):
        assert result.plot(figure=choice).get_suptitle() == result.figures[1]


@pytest.mark.parametrize(
    ("choice", "fault"),
    [(0, "fits no figure"), ("cats", "fits no figure"), ("pairs with", "fits several figures")],
)
def test_a_choice_that_is_not_one_figure_lists_the_choices(choice, fault):
    with pytest.raises(UsageError, match=rf"{fault}.* \d+, Pairs with an antonym"):
        result_of("report").plot(figure=choice)


def test_the_command_chooses_a_figure(cli, tmp_path):
    cli("report", "--only=negation", "--plot=a.svg", "--figure=gain")
    assert 'width="216pt"' in (tmp_path / "a.svg").read_text()
    assert "add --plot" in cli("report", "--figure=1", status=2).stderr


def test_a_mistyped_figure_loses_nothing_else(cli, tmp_path):
    outcome = cli("length", "-o", "a.json", "--plot=a.png", "--figure=cats", status=2)
    assert "--figure cats fits no figure" in outcome.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["a.json"]


def test_a_figure_is_drawn_into_the_callers_axes_in_the_callers_style(tmp_path):
    result = bias_audit.cue_table(TRIPLES, [True, False, False], name=r"$\nonsense{$")
    with matplotlib.rc_context({"font.size": 17}):
        figure = Figure(figsize=(9, 5))
        mine, other = figure.subplots(1, 2)
        mine.plot([0], [0], marker="x")
        assert result.plot(tmp_path / "mine.png", ax=mine) is figure
    assert r"$\nonsense{$" in mine.get_title().replace("\n", " ")
    assert mine.xaxis.label.get_fontsize() == 17
    assert "x" not in [line.get_marker() for line in mine.get_legend().get_lines()]
    assert tuple(figure.get_size_inches()) == (9, 5)
    assert not other.has_data()


def test_axes_take_one_figure():
    with pytest.raises(UsageError, match="Choose one with figure="):
        result_of("report").plot(ax=Figure().subplots())


def test_an_audit_draws_each_part():
    result = bias_audit.length(EXAMPLE, by="label")
    assert len(result.plot().axes) == 4
    drawn = result.plot(figure="label: neutral").axes[0].lines
    alone = result.parts["neutral"].plot().axes[0].lines
    assert str([line.get_ydata() for line in drawn]) == str([line.get_ydata() for line in alone])


def test_a_report_draws_the_gains_by_which_it_compares_its_parts():
    result = result_of("report by genre")
    (axes,) = result.plot(figure="negation: gain in each part").axes
    rows = result.to_dict()["part_comparison"]
    gains = {row["part"]: row["gain_points"] for row in rows if row["shortcut"] == "negation"}
    parts = [label.get_text() for label in axes.get_yticklabels()]
    assert dict(zip(parts, 100 * axes.lines[0].get_xdata(), strict=True)) == pytest.approx(gains)


def test_too_many_figures_are_not_left_out_in_silence(monkeypatch):
    monkeypatch.setattr("bias_audit.render.drawing._MOST_PANELS", 2)
    with pytest.warns(BiasAuditWarning, match="first 2 of 31 figures"):
        assert len(result_of("audit of many parts").plot().axes) == 2


@pytest.mark.parametrize("options", [{}, {"figure": 1}, {"ax": Figure().subplots()}])
def test_chinese_is_drawn_in_an_installed_font(options):
    if not any("猫" in characters for characters in fonts._installed_fonts().values()):
        pytest.skip("no Chinese font is installed")
    result = bias_audit.cue_table([("a", "b", "蕴含"), ("c", "d", "矛盾")], [1, 0], name="猫")
    with warnings.catch_warnings(action="error"):  # matplotlib warns of each glyph that it lacks
        result.plot(**options).draw_without_rendering()


def test_a_character_that_no_font_has_gives_a_warning(monkeypatch):
    monkeypatch.setattr(fonts, "_installed_fonts", lambda: {"DejaVu Sans": frozenset("abc")})
    result = bias_audit.cue_table(TRIPLES, [True, False, False], name="猫")
    with pytest.warns(BiasAuditWarning, match="No installed font has 猫"):
        result.plot()


def test_what_could_not_be_measured_is_marked():
    (axes,) = bias_audit.report(TRIPLES, only="length").plot(figure="gain").axes
    assert [text.get_text() for text in axes.texts] == ["n/a"] * len(axes.get_yticks())

"""One declaration gives an option's flag, help, docstring entry and check."""

from typing import Annotated, Literal

import pytest
from click.testing import CliRunner

from bias_audit.cli.commands import Run, command
from bias_audit.core.errors import UsageError
from bias_audit.core.options import Option, public


@public
def count(
    *,
    min_n: Annotated[int, Option("--min-n N", "At most `max_n`.", least=0)] = 7,
    max_n: Annotated[int | None, Option("--max-n N", "The most.", default="all")] = None,
    side: Annotated[Literal["left", "right"], Option("--side", "Which one.")] = "left",
):
    """Count things.

    Returns
    -------
    tuple
    """
    return min_n, max_n, side


@command(count, first=["side"], outputs=())
def count_command(run: Run) -> None:
    print(run.call())


def typed(*arguments):
    return " ".join(CliRunner().invoke(count_command, arguments).output.split())


def test_the_help_has_the_functions_defaults_and_starts_with_the_common_options():
    text = typed("--help")
    assert "Count things. Options: --side [left|right] Which one. [default: left] More" in text
    assert "--min-n N At most --max-n. [default: 7] --max-n N The most. [default: all]" in text


def test_the_command_passes_on_what_was_typed_even_if_it_is_0():
    assert typed() == "(7, None, 'left')"
    assert typed("--min-n", "0", "--side", "RIGHT") == "(0, None, 'right')"


def test_the_docstring_lists_the_options_before_its_other_sections():
    assert "max_n\n    The most. By default, all.\nside\n    Which one.\n\nReturns" in count.__doc__


def test_a_wrong_value_is_refused_in_the_callers_own_spelling():
    assert typed("--min-n", "-1") == "Error: --min-n must be 0 or more, not -1."
    with pytest.raises(UsageError, match="side= must be one of left, right, not 'up'"):
        count(side="up")

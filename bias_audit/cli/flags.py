"""A declared keyword as one of click's parameters, and `--help` with its options by topic."""

import inspect
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import Any, get_args, get_origin

import click

from bias_audit.core.options import Keyword

FIRST, MORE = "Options", "More options"


class Flag(click.Option):
    heading = MORE


class CommandWithSections(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        sections = defaultdict(list)
        for parameter in self.get_params(ctx):
            if isinstance(parameter, click.Option) and (row := parameter.get_help_record(ctx)):
                sections[getattr(parameter, "heading", MORE)].append(row)
        for heading, rows in sections.items():
            with formatter.section(heading):
                formatter.write_dl(rows, col_max=24)


def flags_of(keyword: Keyword) -> list[str]:
    return [word for word in keyword.option.names.split() if word.startswith("-")]


def parameter_for(
    keyword: Keyword, heading: str | None, keywords: Mapping[str, Keyword]
) -> click.Parameter:
    """With no `heading`, the help leaves it out. Its text may name the other `keywords`.

    A parameter that is not given is None, False or empty, and is left to the function's default.
    """
    name, _, default, option = keyword
    required = option.required or default is inspect.Parameter.empty
    is_repeated = get_origin(keyword.type) is tuple
    many = is_repeated or option.many or option.file in ("corpus", "corpora")
    if not flags_of(keyword):
        metavar = f"{option.names}{'...' * many}"
        shown = metavar if required else f"[{metavar}]"
        return click.Argument([name], nargs=-1 if many else 1, required=required, metavar=shown)
    settings: dict[str, Any] = {"is_flag": True}
    if keyword.type is not bool:
        item = keyword._replace(type=get_args(keyword.type)[0]) if is_repeated else keyword
        settings = {
            "type": _parser_of(item),
            "metavar": None if item.choices else option.names.split()[-1],
            "required": required,
            # Of a repeated option, click would keep the last and drop the others without a word.
            "multiple": True,
            "callback": None if many else _at_most_one,
        }
    text = with_flags(option.help, keywords) + _default_of(keyword, keywords)
    flag = Flag([*flags_of(keyword), name], help=text, hidden=heading is None, **settings)
    flag.heading = heading or MORE
    return flag


def with_flags(text: str, keywords: Mapping[str, Keyword]) -> str:
    """`min_count` as --min-count, and `corpus` as CORPUS."""

    def shown(found: re.Match[str]) -> str:
        if (keyword := keywords.get(found[1])) is None:
            return found[0]
        return (flags_of(keyword) or [keyword.option.names])[-1]

    return re.sub(r"`(\w+)`", shown, text)


def _parser_of(keyword: Keyword) -> Any:
    if keyword.choices:
        return click.Choice(keyword.choices, case_sensitive=False)
    singles = [each for each in keyword.types if get_origin(each) is not Iterable]
    return singles[0] if singles in ([int], [float]) else str


def _default_of(keyword: Keyword, keywords: Mapping[str, Keyword]) -> str:
    if keyword.option.default:
        return f" [default: {with_flags(keyword.option.default, keywords)}]"
    if type(keyword.default) in (int, float):
        return f" [default: {keyword.default:g}]"
    return f" [default: {keyword.default}]" if isinstance(keyword.default, str) else ""


def _at_most_one(context: click.Context, option: click.Parameter, values: tuple[Any, ...]) -> Any:
    if len(values) > 1:
        context.fail(f"{option.opts[-1]} can be given only once.")
    return values[0] if values else None

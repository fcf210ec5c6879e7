"""Commands from annotated functions, and the options that several commands share.

A parameter is `Annotated[TYPE, Option(...)]`, or a `NamedTuple` of such fields. Its type says how
it is parsed: `bool` is a flag, a `Literal` is a choice, and a tuple is an option that may be
repeated. One that is not given is None, False or empty, and is left to the library's default.
"""

from collections.abc import Callable, Iterator
from types import NoneType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, get_args, get_origin

import click

from bias_audit.cli.ending import Command
from bias_audit.cli.flags import FIRST as OPTIONS
from bias_audit.cli.flags import Flag
from bias_audit.core import options as new

Group = TypeVar("Group", bound=type)


def OptionInSection(names: list[str], heading: str, **options: Any) -> Flag:
    flag = Flag(names, **options)
    flag.heading = heading
    return flag


_HEADINGS: dict[type, str] = {}


class Option(NamedTuple):  # OLD
    names: str
    help: str
    required: bool = False
    choices: tuple[str, ...] = ()


class Argument(NamedTuple):
    """One word if its type is `str`, and otherwise any number."""

    required: bool = False


def command(function: Callable[..., None]) -> click.Command:
    def call(**values: Any) -> None:
        function(**_arguments(function, values))

    parameters = list(_parameters(function))
    return Command(function.__name__, callback=call, params=parameters, help=function.__doc__)


def under_heading(heading: str) -> Callable[[Group], Group]:
    """Give a `NamedTuple` of options a section of its own in the help."""

    def register(group: Group) -> Group:
        _HEADINGS[group] = heading
        return group

    return register


def given(**options: Any) -> dict[str, Any]:
    """Only what the user gave, so that the library's defaults are the only ones."""
    return {
        name: value
        for name, value in options.items()
        if not (value is None or value is False or (isinstance(value, tuple | list) and not value))
    }


def _fields(owner: Any) -> dict[str, Any]:
    return {name: kind for name, kind in owner.__annotations__.items() if name != "return"}


def _parameters(owner: Any) -> Iterator[click.Parameter]:
    for name, annotation in _fields(owner).items():
        if get_origin(annotation) is not Annotated:
            yield from _parameters(annotation)
            continue
        kind, declared = get_args(annotation)
        if isinstance(declared, new.Option):
            declared = Option(declared.names, declared.help)
        if isinstance(declared, Argument):
            yield click.Argument([name], nargs=1 if kind is str else -1, required=declared.required)
        else:
            yield _click_option(name, kind, declared, _HEADINGS.get(owner, OPTIONS))


def _arguments(owner: Any, values: dict[str, Any]) -> dict[str, Any]:
    return {
        name: values[name] if get_origin(kind) is Annotated else kind(**_arguments(kind, values))
        for name, kind in _fields(owner).items()
    }


def _click_option(name: str, kind: Any, declared: Option, heading: str) -> click.Option:
    flags = [word for word in declared.names.split() if word.startswith("-")]
    if kind is bool:
        return OptionInSection([*flags, name], heading=heading, is_flag=True, help=declared.help)
    item = next(each for each in get_args(kind) or [kind] if each is not NoneType)
    choices = get_args(item) if get_origin(item) is Literal else declared.choices
    return OptionInSection(
        [*flags, name],
        heading=heading,
        type=click.Choice(choices, case_sensitive=False) if choices else item,
        metavar=None if choices else declared.names.split()[-1],
        help=declared.help,
        required=declared.required,
        # Of a repeated option, click would keep the last and drop the others without a word.
        multiple=True,
        callback=None if get_origin(kind) is tuple else _at_most_one,
    )


def _at_most_one(context: click.Context, option: click.Parameter, values: tuple[Any, ...]) -> Any:
    if len(values) > 1:
        context.fail(f"{option.opts[-1]} can be given only once.")
    return values[0] if values else None


Texts = tuple[str, ...]

Corpora = Annotated[Texts, Argument()]
RequiredCorpora = Annotated[Texts, Argument(required=True)]
By = Annotated[
    str | None,
    Option(
        "--by COLUMN",
        "Add a result for each value of this column, such as genre. `--by file` compares the "
        "files.",
    ),
]
Examples = Annotated[int | None, Option("--examples N", "How many example pairs to show.")]
Seed = Annotated[
    int | None, Option("--seed N", "The same seed gives the same result. [default: 0]")
]
TrainedOn = Annotated[
    Texts,
    Option(
        "--trained-on CORPUS",
        "The corpus that the model learnt from. The model's errors are checked against its "
        "shortcuts.",
    ),
]

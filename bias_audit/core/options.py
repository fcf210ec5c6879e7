"""An option is declared once, as a keyword of a public function:

    limit: Annotated[int, Option("--limit N", "How many to list.", least=1)] = 15

Its flag, its help, its entry in the docstring and the check of its value all come from there.
"""

import inspect
import re
import textwrap
from collections.abc import Callable, Iterator
from functools import wraps
from types import NoneType, UnionType
from typing import (
    Annotated,
    Any,
    Literal,
    NamedTuple,
    ParamSpec,
    TypeVar,
    Union,
    get_args,
    get_origin,
)

from bias_audit.core.errors import require_at_least, require_choice
from bias_audit.core.files import guards_inputs

Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")


class Option(NamedTuple):
    """In `help`, another option is named by its keyword in backticks, and shown as its flag."""

    names: str  # as in the help: `-o --output FILE`, `--paper`, or `CORPUS` for an argument
    help: str
    python: str = ""  # what the docstring adds, since only Python can do it
    default: str = ""  # in words, where the value itself says too little
    many: bool = False  # it may be repeated
    least: float | None = None
    required: bool = False  # of the command, though the function can do without it
    # For the command: several files that make one corpus, a corpus each, any other file, or
    # a folder to write into.
    file: Literal["corpus", "corpora", "input", "output", "folder", None] = None


def python_only(help: str) -> Option:
    return Option("", help)


class OptionsOf(NamedTuple):
    """Marks `**keywords` that are the fields of a record, or the options of a function."""

    record: Callable[..., Any]


class Keyword(NamedTuple):
    name: str
    type: Any
    default: Any  # `inspect.Parameter.empty` if it has none
    option: Option

    @property
    def types(self) -> list[Any]:
        """The alternatives of a union, without None."""
        is_union = get_origin(self.type) in (Union, UnionType)
        return [t for t in (get_args(self.type) if is_union else [self.type]) if t is not NoneType]

    @property
    def choices(self) -> tuple[Any, ...]:
        return tuple(c for t in self.types if get_origin(t) is Literal for c in get_args(t))

    def check(self, value: Any) -> None:
        if value is None and self.default is None:
            return
        if self.choices:
            require_choice(self.name, value, self.choices)
        if self.option.least is not None:
            require_at_least(self.name, value, self.option.least)


def keywords_of(owner: Callable[..., Any]) -> Iterator[Keyword]:
    """Those of a function, or the fields of a record, that have an `Option`."""
    for each in inspect.signature(inspect.unwrap(owner), eval_str=True).parameters.values():
        if get_origin(each.annotation) is Annotated:
            kind, *_, declared = get_args(each.annotation)
            if isinstance(declared, OptionsOf):
                yield from keywords_of(declared.record)
            elif isinstance(declared, Option):
                yield Keyword(each.name, kind, each.default, declared)


def public(function: Callable[Arguments, Outcome]) -> Callable[Arguments, Outcome]:
    """Neither such a function nor its `Result` will write over one of its inputs."""
    return with_options(guards_inputs(function))


def with_options(function: Callable[Arguments, Outcome]) -> Callable[Arguments, Outcome]:
    """Check the values of a function's options, and list the options in its docstring."""
    keywords = {each.name: each for each in keywords_of(function)}
    signature = inspect.signature(function, eval_str=True)

    @wraps(function)
    def checked(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Outcome:
        for name, value in [*zip(signature.parameters, args, strict=False), *kwargs.items()]:
            if name in keywords:
                keywords[name].check(value)
        return function(*args, **kwargs)

    checked.__doc__ = _with_parameters(inspect.getdoc(function) or "", list(keywords.values()))
    plain = [
        each.replace(annotation=keywords[name].type if name in keywords else Any)
        for name, each in signature.parameters.items()
        if each.kind is not each.VAR_KEYWORD
    ]
    plain += [  # the fields of a record are keywords like any other
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=kind)
        for name, kind, default, _ in keywords.values()
        if name not in signature.parameters
    ]
    vars(checked)["__signature__"] = signature.replace(parameters=plain)
    return checked


def prose_of(docstring: str) -> str:
    """All that comes before its first section."""
    return re.split(r"\n\n(?=\w+\n-+\n)", docstring)[0]


def _with_parameters(docstring: str, keywords: list[Keyword]) -> str:
    lines = ["Parameters", "----------"]
    for name, _, _, option in keywords:
        text = f"{option.help} {option.python}".strip()
        text += f" By default, {option.default}." if option.default else ""
        lines += [name, textwrap.indent(textwrap.fill(text, 92), "    ")]
    prose = prose_of(docstring)
    return "\n".join([prose, "", *lines]) + docstring.removeprefix(prose)


By = Annotated[
    str | None,
    Option(
        "--by COLUMN",
        "Add a result for each value of this column, such as genre. `file` compares the files.",
    ),
]
Details = Annotated[bool, Option("--details", "Show every table, and not just the answer.")]
Examples = Annotated[int, Option("--examples N", "How many example pairs to show.", least=0)]
Overwrite = Annotated[bool, Option("--overwrite", "Replace splits that the folder has already.")]
Seed = Annotated[int, Option("--seed N", "The same seed gives the same result.", least=0)]

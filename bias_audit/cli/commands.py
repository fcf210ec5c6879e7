"""A command from a public function: parse its options, read its corpora, call it, and print."""

import ctypes
import inspect
import platform
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import Any

import click

from bias_audit.cli import reading
from bias_audit.cli.ending import Command
from bias_audit.cli.flags import FIRST, MORE, parameter_for, with_flags
from bias_audit.cli.outputs import OUTPUT, Outputs, output_keywords
from bias_audit.core.errors import UsageError
from bias_audit.core.files import making_folder, reserving
from bias_audit.core.options import Keyword, keywords_of, prose_of
from bias_audit.data.corpus import concatenate
from bias_audit.data.readers.opening import split_name
from bias_audit.data.readers.reading import AUDITED
from bias_audit.render.result import Result

_M_ARENA_MAX = -8  # from glibc's malloc.h


class Run:
    """One use of a command. `given` has the function's options as they were typed."""

    def __init__(
        self,
        function: Callable[..., Any],
        keywords: Sequence[Keyword],
        values: Mapping[str, Any],
        files: Sequence[str],
        outputs: Outputs,
        require_labels: bool,
    ) -> None:
        self._function, self._declared, self.outputs = function, keywords, outputs
        self.given = given(**{each.name: values[each.name] for each in keywords})
        corpora = _files_in(values, keywords, "corpus", "corpora")
        files = [*_files_in(values, keywords, "input"), *files]
        if [*corpora, *files].count("-") > 1:
            raise UsageError("Standard input (-) can be read only once.")
        self.paths = [Path(split_name(name)[0]) for name in (*corpora, *files) if name != "-"]
        self.reader = reading.Reader(values, corpora, files, values.get("by"), require_labels)
        outputs.check(self.paths)

    @cached_property
    def keywords(self) -> dict[str, Any]:
        """The same as `given`, with the corpora read."""
        keywords = dict(self.given)
        for name, _, _, option in self._declared:
            if option.file in ("corpus", "corpora") and name in keywords:
                corpora = list(map(self.reader.read, keywords[name]))
                keywords[name] = concatenate(corpora) if option.file == "corpus" else corpora
            elif option is AUDITED:
                corpora = [self.reader.read_default()]
                keywords[name] = corpora[0]
            else:
                continue
            self.paths += [path for corpus in corpora for path in corpus.paths]
        return keywords

    def call(self, **more: Any) -> Any:
        keywords = self.keywords | given(**more)
        self.outputs.check(self.paths)  # again, now that the files beside and inside them are known
        with reserving(self.outputs.of_result):  # the function may name files of its own
            return self._function(**keywords)

    def finish(self, **more: Any) -> Result:
        result: Result = self.call(**more)
        self.outputs.write(result)
        return result


def command(
    function: Callable[..., Any],
    *,
    first: Sequence[str] = (),
    sections: Mapping[str, Sequence[str]] | None = None,
    hidden: Collection[str] = (),
    outputs: Collection[str] = ("pairs", "plot", "methods"),
    require_labels: bool = True,
) -> Callable[[Callable[..., Any]], click.Command]:
    """Make `steps(run, *groups)` the command of a function, whose help ends with its docstring.

    A group is a `NamedTuple` of options that only the command has. It says which `files` they name.
    The help starts with the options in `first`, lists those in `sections` under these headings, and
    leaves out the `hidden` ones. `outputs` is what the result has beside its tables: `pairs`,
    `plot`, `methods` or `html`.
    """

    def build(steps: Callable[..., Any]) -> click.Command:
        _, *parameters = inspect.signature(steps, eval_str=True).parameters.values()
        groups = [each.annotation for each in parameters]
        own = [each for each in keywords_of(function) if each.option.names]
        of_groups = [each for group in groups for each in keywords_in(group)]
        of_outputs = output_keywords(outputs, is_o_taken="output" in {k.name for k in own})
        keywords = {k.name: k for k in (*own, *of_groups, *of_outputs, *reading.KEYWORDS)}

        def call(**values: Any) -> None:
            filled = [_filled(group, values) for group in groups]
            files = [name for group in filled for name in group.files]
            written = Outputs(values, _files_in(values, own, "output"), "html" in outputs)
            with ExitStack() as folders:  # first, since the other outputs may go there too
                for folder in _files_in(values, own, "folder"):
                    folders.enter_context(making_folder(Path(folder)))
                steps(Run(function, own, values, files, written, require_labels), *filled)

        topics = {
            FIRST: first,
            MORE: [each.name for each in (*own, *of_groups)],
            **(sections or {}),
            OUTPUT: [each.name for each in of_outputs],
            reading.HEADING: [each.name for each in reading.KEYWORDS],
        }
        # An option stands under the first heading that lists it, and under `MORE` if no other does.
        elsewhere = {name for names in (sections or {}).values() for name in names}
        headings: dict[str, str] = {}
        for heading, names in topics.items():
            for name in names:
                if heading != MORE or name not in elsewhere:
                    headings.setdefault(name, heading)
        flags = [
            parameter_for(keywords[name], None if name in hidden else heading, keywords)
            for name, heading in headings.items()
        ]
        prose = with_flags(prose_of(inspect.getdoc(function) or ""), keywords)
        text = f"{prose}\n\n{inspect.getdoc(steps) or ''}"
        return Command(None, callback=call, params=flags, help=text)

    return build


def given(**options: Any) -> dict[str, Any]:
    """Only what the user gave, so that the function's defaults are the only ones."""
    return {
        name: value
        for name, value in options.items()
        if not (value is None or value is False or (isinstance(value, tuple | list) and not value))
    }


def share_freed_memory() -> None:
    """glibc keeps what a thread frees for that thread, which adds a fifth to a report's peak.

    This changes the whole process, so a command may do it and a library may not.
    """
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _files_in(values: Mapping[str, Any], keywords: Sequence[Keyword], *kinds: str) -> list[str]:
    named = (values[each.name] for each in keywords if each.option.file in kinds)
    return [name for v in named if v is not None for name in ([v] if isinstance(v, str) else v)]


def _inner_groups(group: type) -> dict[str, type]:
    return {name: t for name, t in inspect.get_annotations(group).items() if hasattr(t, "files")}


def keywords_in(group: type) -> Iterator[Keyword]:
    for inner in _inner_groups(group).values():
        yield from keywords_in(inner)
    yield from (each._replace(default=None) for each in keywords_of(group))


def _filled(group: type, values: Mapping[str, Any]) -> Any:
    inner = {name: _filled(kind, values) for name, kind in _inner_groups(group).items()}
    return group(**inner, **{each.name: values[each.name] for each in keywords_of(group)})

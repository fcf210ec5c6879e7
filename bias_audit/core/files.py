"""Write output files whole or not at all, and never over an input or a protected file.

An input is a file that the running call has read, or that one of its arguments was read from.
A command and each public function keep their own list, so an unrelated call may replace the file.
"""

import os
import secrets
import signal
import stat
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from functools import wraps
from pathlib import Path
from typing import ParamSpec, TypeVar

from bias_audit.core.errors import BiasAuditError

PathLike = str | os.PathLike[str]
Arguments = ParamSpec("Arguments")
Outcome = TypeVar("Outcome")

_INPUTS: ContextVar[set[Path] | None] = ContextVar("inputs", default=None)
_RESERVED: ContextVar[tuple[PathLike, ...]] = ContextVar("reserved", default=())


def guards_inputs(function: Callable[Arguments, Outcome]) -> Callable[Arguments, Outcome]:
    """Mark a public function: neither it nor its `Result` will write over one of its inputs."""

    @wraps(function)
    def guarded(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Outcome:
        with guarding(_paths_behind([*args, *kwargs.values()])):
            return function(*args, **kwargs)

    return guarded


@contextmanager
def guarding(inputs: Iterable[PathLike] = ()) -> Iterator[None]:
    """Within this, these files and all that are read count as inputs."""
    token = _INPUTS.set({*current_inputs(), *(Path(path).absolute() for path in inputs)})
    try:
        yield
    finally:
        _INPUTS.reset(token)


@contextmanager
def reserving(outputs: Iterable[PathLike]) -> Iterator[None]:
    """Within this, `check_outputs` refuses these files, which the caller will write afterwards."""
    token = _RESERVED.set(tuple(outputs))
    try:
        yield
    finally:
        _RESERVED.reset(token)


def note_input(path: PathLike) -> None:
    if (inputs := _INPUTS.get()) is not None:
        inputs.add(Path(path).absolute())


def current_inputs() -> tuple[Path, ...]:
    return tuple(_INPUTS.get() or ())


@contextmanager
def replacing(target: PathLike) -> Iterator[Path]:
    """Yield a path to write to, which replaces the target if all goes well."""
    with _explaining_failure_to_write(target):
        if _is_device(Path(target)):
            yield Path(target)
            return
        _refuse_input(target, current_inputs())
        _refuse_protected(target)
        path = Path(os.path.realpath(target))
        mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else None
        with _draft_beside(path, mode) as draft:
            yield draft
            draft.replace(path)
        if mode is not None:
            path.chmod(mode)


@contextmanager
def replacing_together() -> Iterator[Callable[[PathLike], Path]]:
    """Yield `draft_for(target)`, a path to write to. All the targets are replaced, or none is."""
    targets: list[PathLike] = []
    with exiting_on_sigterm(), ExitStack() as drafts:

        def draft_for(target: PathLike) -> Path:
            targets.append(target)
            return drafts.enter_context(replacing(target))

        yield draft_for
        with ExitStack() as old_files:
            for target in targets:
                if not _is_device(Path(target)):
                    old_files.enter_context(_set_aside(target))
            drafts.close()


def check_outputs(outputs: Iterable[PathLike | None], inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any work is done, outputs that cannot or must not be written."""
    inputs = [*inputs, *current_inputs()]
    earlier = list(_RESERVED.get())
    for output in outputs:
        if output is None:
            continue
        with _explaining_failure_to_write(output):
            if _is_device(Path(output)):
                continue
            _refuse_input(output, inputs)
            _refuse_protected(output)
            if any(_is_same_file(output, other) for other in earlier):
                raise _used_twice(output, "another output")
            if Path(output).is_dir():
                raise BiasAuditError(f"{output} is a folder. Name a file to write.")
            with _draft_beside(Path(os.path.realpath(output))):
                earlier.append(output)


def refuse_unasked(outputs: Iterable[Path], remedy: str) -> None:
    """For files whose names the user did not type, and so may not know to be at stake."""
    if existing := [str(path) for path in outputs if os.path.lexists(path)]:
        raise BiasAuditError(
            f"Nothing was written, since that would replace {', '.join(existing)}. {remedy}"
        )


@contextmanager
def making_folder(folder: Path) -> Iterator[None]:
    """If nothing comes to be written there, the folders that were made for it are removed."""
    new = [path for path in (folder, *folder.parents) if not path.exists()]
    with _explaining_failure_to_write(folder):
        folder.mkdir(parents=True, exist_ok=True)
    try:
        yield
    except BaseException:
        with suppress(OSError):
            for path in new:
                path.rmdir()
        raise


@contextmanager
def exiting_on_sigterm() -> Iterator[None]:
    """Within this, SIGTERM raises `SystemExit`, so that unfinished files are removed.

    A program's own handler is left alone, and only the main thread can set one.
    """
    is_main_thread = threading.current_thread() is threading.main_thread()
    if not is_main_thread or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return
    stop, received = SystemExit(128 + signal.SIGTERM), False

    def on_sigterm(*_: object) -> None:
        nonlocal received
        if not received:  # a second signal must not interrupt the clearing up
            received = True
            raise stop

    signal.signal(signal.SIGTERM, on_sigterm)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if received:  # even if a library has turned it into an error of its own
            raise stop


@contextmanager
def _set_aside(target: PathLike) -> Iterator[None]:
    """Move a file out of the way. It is removed if all goes well, and else put back."""
    path = Path(os.path.realpath(target))
    old, is_new = _hidden_beside(path), not path.exists()
    with _explaining_failure_to_write(target):
        try:
            if not is_new:
                path.replace(old)
            yield
        except BaseException:
            if is_new:
                path.unlink(missing_ok=True)
            elif old.exists():
                old.replace(path)
            raise
    with suppress(OSError):
        old.unlink()


def _hidden_beside(path: Path) -> Path:
    return path.with_name(f".bias-audit-{secrets.token_hex(8)}{path.suffix[:16]}")


@contextmanager
def _draft_beside(path: Path, mode: int | None = None) -> Iterator[Path]:
    """An empty file in the same folder, which is gone afterwards.

    `tempfile` will not do on Windows. In a folder that denies writing it tries two billion names,
    and a file that is moved out of its temporary folder stays private to its owner.
    """
    draft = _hidden_beside(path)
    with exiting_on_sigterm():
        try:
            draft.touch(0o666 if mode is None else mode | 0o600, exist_ok=False)
            yield draft
        finally:
            with suppress(OSError):
                draft.unlink()


def _paths_behind(arguments: Iterable[object]) -> Iterator[Path]:
    """The `paths` of corpora, models and predictions, given alone or in a list or a dict."""
    for argument in arguments:
        if isinstance(argument, Mapping):
            argument = list(argument.values())
        for each in argument if isinstance(argument, list | tuple) else [argument]:
            paths = getattr(each, "paths", None)
            if isinstance(paths, list | tuple):  # a DataFrame may have a column of that name
                yield from (path for path in paths if isinstance(path, Path))


def _refuse_input(output: PathLike, inputs: Iterable[PathLike]) -> None:
    if any(_is_same_file(output, path) for path in inputs) or _is_standard_input(output):
        raise _used_twice(output, "an input")


def _refuse_protected(output: PathLike) -> None:
    """Renaming over a file needs no right to write to it, and root has that right anyway."""
    path = Path(output)
    if path.is_file() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise BiasAuditError(f"{output} is write-protected. Choose another output file.")


def _is_same_file(first: PathLike, second: PathLike) -> bool:
    try:
        return Path(first).samefile(second)
    except OSError:  # one of them does not exist yet
        return os.path.realpath(first) == os.path.realpath(second)


def _is_standard_input(path: PathLike) -> bool:
    try:
        redirected = os.fstat(0)
        return stat.S_ISREG(redirected.st_mode) and os.path.samestat(redirected, Path(path).stat())
    except OSError:
        return False


def _is_device(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


def _used_twice(output: PathLike, role: str) -> BiasAuditError:
    return BiasAuditError(f"{output} is also {role}. Choose another output file.")


@contextmanager
def _explaining_failure_to_write(target: PathLike) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise BiasAuditError(
            f"Cannot write {target}: {error.strerror or error}. "
            "Check that its folder exists, is writable and has room."
        ) from error

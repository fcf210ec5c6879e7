"""Write output files whole or not at all, and never over an input."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bias_audit.errors import BiasAuditError

PathLike = str | os.PathLike[str]


@contextmanager
def replacing(target: PathLike) -> Iterator[Path]:
    """Yield a path to write to, which takes the target's place if all goes well."""
    with _explained(target):
        if _is_device(Path(target)):
            yield Path(target)
            return
        path = Path(target).resolve()
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".bias-audit-") as folder:
            draft = Path(folder, path.name)
            yield draft
            if path.exists():
                shutil.copymode(path, draft)
            draft.replace(path)


def check_outputs(outputs: Iterable[PathLike | None], inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any work is done, outputs that cannot or must not be written."""
    taken = {Path(path).resolve(): "an input" for path in inputs}
    for output in outputs:
        if output is None:
            continue
        with _explained(output):
            if _is_device(Path(output)):
                continue
            path = Path(output).resolve()
            for other, role in taken.items():
                if path == other or (path.exists() and other.exists() and path.samefile(other)):
                    raise BiasAuditError(f"{output} is also {role}. Choose another output file.")
            if path.is_dir():
                raise BiasAuditError(f"{output} is a folder. Name a file to write.")
            tempfile.TemporaryFile(dir=path.parent).close()
        taken[path] = "another output"


def make_folder(folder: Path) -> None:
    with _explained(folder):
        folder.mkdir(parents=True, exist_ok=True)


def _is_device(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


@contextmanager
def _explained(target: PathLike) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise BiasAuditError(
            f"Cannot write {target}: {error.strerror or error}. "
            "Check that its folder exists, is writable and has room."
        ) from error

"""Bytes from a file, a pipe or a member of a zip, decompressed and cut into whole lines."""

from __future__ import annotations

import bz2
import codecs
import gzip
import io
import lzma
import tempfile
import weakref
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import IO, Any

import pyarrow as pa

from bias_audit.core.errors import BiasAuditError, UsageError, listed, option
from bias_audit.core.files import note_input

MAX_ROW_BYTES = 10_500_000  # over 10 MB, whether a megabyte is 10 ** 6 bytes or 2 ** 20
BLOCK_BYTES = 2**21
ZIP_MAGIC = b"PK\x03\x04"

_COPY_BYTES = 2**20
_DECOMPRESSORS: dict[tuple[bytes, ...], Callable[[Any], Any]] = {
    (b"\x1f\x8b",): gzip.open,
    tuple(b"BZh%d" % level for level in range(1, 10)): bz2.open,
    (b"\xfd7zXZ\x00",): lzma.open,
    (b"\x28\xb5\x2f\xfd",): lambda file: io.BufferedReader(pa.CompressedInputStream(file, "zstd")),
}
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, NotImplementedError)


@dataclass(frozen=True)
class Stream:
    """Something that can be read from its start any number of times."""

    name: str
    path: Path
    member: str | None = None
    encoding: str | None = None
    _stamp: tuple[int, int] | None = None  # the file's size and time, to notice a change
    _spool: _Spool | None = field(default=None, repr=False)

    @classmethod
    def of_file(cls, path: Path, name: str | None = None, encoding: str | None = None) -> Stream:
        name = name or str(path)
        note_input(path)
        _check_encoding(encoding)
        try:
            if path.is_fifo() or path.is_char_device():
                stream = cls.of_pipe(pipe := path.open("rb"), name, encoding)
                weakref.finalize(stream._spool, pipe.close)
                return stream
            return cls(name, path.absolute(), None, encoding, _stamp_of(path))
        except FileNotFoundError:
            raise BiasAuditError(f"{name}: no such file. Check the path.") from None
        except OSError as error:
            raise _unreadable(name, error) from error

    @classmethod
    def of_pipe(cls, pipe: IO[bytes], name: str, encoding: str | None = None) -> Stream:
        _check_encoding(encoding)
        spool = _Spool(pipe)
        return cls(name, spool.path, None, encoding, _spool=spool)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            if self._spool is None and _stamp_of(self.path) != self._stamp:
                raise BiasAuditError(f"{self.name} has changed since it was read. Read it again.")
            with ExitStack() as stack:
                file: Any = stack.enter_context(
                    self._spool.open() if self._spool else self.path.open("rb")
                )
                if self.member is not None:
                    file = stack.enter_context(self._open_member(file))
                head = file.peek(8)
                for magic, decompressor in _DECOMPRESSORS.items():
                    if head.startswith(magic):
                        file = stack.enter_context(decompressor(file))
                yield file
        except _DAMAGE as error:
            if isinstance(error, OSError) and error.strerror:
                raise _unreadable(self.name, error) from error
            raise damaged(self.name, error) from error

    def _open_member(self, file: IO[bytes]) -> IO[bytes]:
        archive = zipfile.ZipFile(file)
        if archive.getinfo(str(self.member)).flag_bits & 1:
            raise BiasAuditError(f"{self.name} is encrypted. Unpack it first.")
        return archive.open(str(self.member))

    def head(self, size: int = 8) -> bytes:
        with self.open() as file:
            return file.read(size)

    def read(self) -> bytes:
        with self.open() as file:
            return file.read()

    def read_utf8(self, size: int = -1) -> bytes:
        with self.utf8() as file:
            return file.read(size)

    def is_plain_file(self) -> bool:
        with self.open() as file:
            return isinstance(getattr(file, "raw", None), io.FileIO)

    def seekable(self) -> str | io.BytesIO:
        """A path or a buffer, for the formats that keep their index at the end."""
        self.finish_copy()
        return str(self.path) if self.is_plain_file() else io.BytesIO(self.read())

    def finish_copy(self) -> None:
        """Until this is called, a pipe's `path` holds only what has been read."""
        try:
            if self._spool:
                self._spool.finish()
        except OSError as error:
            raise _unreadable(self.name, error) from error

    def members(self) -> list[str]:
        """The files in a zip, less those that macOS adds."""
        try:
            with zipfile.ZipFile(self.seekable()) as archive:
                names = archive.namelist()
        except _DAMAGE as error:
            raise damaged(self.name, error) from error
        clutter = ("__MACOSX", ".", "Icon\r")
        return [
            name
            for name in names
            if not name.endswith("/")
            and not any(part.startswith(clutter) for part in PurePosixPath(name).parts)
        ]

    def inside(self, wanted: str | None) -> Stream:
        """The member of a zip with this name or ending, or else its only member."""
        members = self.members()
        matches = paths_called(wanted, members)
        if len(matches) != 1:
            raise BiasAuditError(
                f"{self.name} holds {listed(matches or members) or 'no file'}. "
                f"Name one of them, as in {self.name}::MEMBER."
            )
        return replace(self, name=f"{self.name}::{wanted or matches[0]}", member=matches[0])

    @property
    def file_name(self) -> str:
        return PurePosixPath(self.member).name if self.member else self.path.name

    def beside(self, file_name: str) -> Stream:
        """Another file of the same folder, which may be in a zip."""
        if self.member is None:
            return Stream.of_file(Path(self.name).with_name(file_name), encoding=self.encoding)
        archive = Stream.of_file(self.path, self.name.partition("::")[0], self.encoding)
        return archive.inside(str(PurePosixPath(self.member).with_name(file_name)))

    @contextmanager
    def utf8(self) -> Iterator[IO[bytes]]:
        """The text as UTF-8 with no byte-order mark."""
        with self.open() as file:
            try:
                text: Any = file
                if self.encoding is not None and codecs.lookup(self.encoding).name != "utf-8":
                    source = pa.PythonFile(file, "r")
                    text = io.BufferedReader(
                        pa.transcoding_input_stream(source, self.encoding, "utf-8")
                    )
                if text.peek(3).startswith(codecs.BOM_UTF8):
                    text.read(3)
                yield text
            except UnicodeError as error:
                raise self.wrong_encoding() from error

    def blocks(self) -> Iterator[bytes]:
        """UTF-8, a couple of megabytes at a time, cut at the ends of lines."""
        with self.utf8() as file:
            unfinished = b""
            while chunk := file.read(BLOCK_BYTES):
                if len(unfinished) + len(chunk) > MAX_ROW_BYTES:
                    rest_of_line = chunk.splitlines()[0]
                    if len(unfinished) + len(rest_of_line) > MAX_ROW_BYTES:
                        raise row_too_long(self.name)
                # A carriage return at the very end may be the first half of a line break.
                end = chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1
                if end or unfinished.endswith(b"\r"):
                    yield b"".join((unfinished, memoryview(chunk)[:end]))
                    unfinished = b""
                unfinished += chunk[end:]
            if unfinished:
                yield unfinished

    def lines(self) -> Iterator[str]:
        for number, line in enumerate(lines_in(self.blocks()), 1):
            try:
                yield line.decode()
            except UnicodeDecodeError:
                raise self.wrong_encoding(f", line {number},") from None

    def wrong_encoding(self, where: str = "") -> BiasAuditError:
        return BiasAuditError(
            f"{self.name}{where} is not {self.encoding or 'UTF-8'} text. Save it as UTF-8 or, if "
            f"it is a corpus or predictions, name its encoding with {option('encoding')}, such as "
            "cp1252 or utf-16. On the command line, write FILE:cp1252 for predictions."
        )


class _Spool:
    """Copies a pipe to a temporary file, but only as far as someone has read.

    So a reader that refuses an endless row does so before the row has filled the disk.
    """

    def __init__(self, pipe: IO[bytes]) -> None:
        with tempfile.NamedTemporaryFile(prefix="bias-audit-", delete=False) as file:
            self.path = Path(file.name)
        weakref.finalize(self, self.path.unlink, missing_ok=True)
        self._pipe, self._has_ended = pipe, False

    def open(self) -> IO[bytes]:
        return io.BufferedReader(_GrowingFile(self))

    def copy_more(self) -> bool:
        chunk = b"" if self._has_ended else self._pipe.read(_COPY_BYTES)
        self._has_ended = len(chunk) < _COPY_BYTES
        if chunk:
            with self.path.open("ab") as file:
                file.write(chunk)
        return bool(chunk)

    def finish(self) -> None:
        while self.copy_more():
            pass


class _GrowingFile(io.FileIO):
    def __init__(self, spool: _Spool) -> None:
        super().__init__(spool.path)
        self._spool = spool

    def readinto(self, buffer: Any) -> int:
        while not (size := super().readinto(buffer)) and self._spool.copy_more():
            pass
        return size

    def readall(self) -> bytes:
        self._spool.finish()
        return super().readall()


def lines_in(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """With their line breaks."""
    return (line for block in blocks for line in block.splitlines(keepends=True))


def paths_called(wanted: str | None, paths: Sequence[str]) -> list[str]:
    """The path that is `wanted`, or else those that end in it. With none wanted, all of them."""
    if wanted is None:
        return list(paths)
    exact = [path for path in paths if path == wanted]
    return exact or [path for path in paths if path.endswith(f"/{wanted}")]


def row_too_long(where: str) -> BiasAuditError:
    return BiasAuditError(
        f"{where} has a row of more than 10 MB, which is the limit. "
        "Check that the file is a corpus, with a line break after each row."
    )


def empty(name: str) -> BiasAuditError:
    return BiasAuditError(f"{name} is empty. Check that it is the right file.")


def no_rows(name: str) -> BiasAuditError:
    return BiasAuditError(f"{name} has a header but no rows. Check that it is whole.")


def damaged(name: str, error: object) -> BiasAuditError:
    return BiasAuditError(f"{name} is truncated or damaged ({error}). Copy or download it again.")


def _unreadable(name: str, error: OSError) -> BiasAuditError:
    return BiasAuditError(f"Cannot read {name}: {error.strerror}.")


def _stamp_of(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns


def _check_encoding(encoding: str | None) -> None:
    try:
        "a".encode(encoding or "utf-8")
    except LookupError:
        raise UsageError(
            f"{option('encoding', encoding)} is unknown. Try cp1252 or utf-16."
        ) from None

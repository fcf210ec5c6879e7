"""A pipe that can be read from its start any number of times."""

import io
import tempfile
import weakref
from pathlib import Path
from typing import IO, Any

_COPY_BYTES = 2**20


class Spool:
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
    def __init__(self, spool: Spool) -> None:
        super().__init__(spool.path)
        self._spool = spool

    def readinto(self, buffer: Any) -> int:
        while not (size := super().readinto(buffer)) and self._spool.copy_more():
            pass
        return size

    def readall(self) -> bytes:
        self._spool.finish()
        return super().readall()

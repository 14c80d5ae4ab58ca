"""Writes inputs into the folder beside a store, each once, under a name that has its hash.

`kept_inputs.rs` in the run store knows them by these names, and removes none that is locked.
"""

import contextlib
import hashlib
import os
import re
import sys
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, Protocol

from .. import _native
from .._errors import BadInput, Failed

_ENDING = ".inputs"
_HASH_DIGITS = 32
# Each but the first follows a `delete` that came between two steps of ours.
_ATTEMPTS = 5


class Sink(Protocol):
    def write(self, data: bytes, /) -> int: ...


Writer = Callable[[Sink], object]
"""Writes a file's content, the same each time."""


def folder_of(store: Path) -> Path:
    """Where a store's inputs are kept."""
    return Path(os.path.realpath(store) + _ENDING)


class _Hashing:
    """It cannot seek, so a zip archive has the same bytes whether it is saved or only hashed."""

    def __init__(self, file: BinaryIO | None = None) -> None:
        self.file, self.hash = file, hashlib.sha256()

    def write(self, data: bytes, /) -> int:
        self.hash.update(data)
        return len(data) if self.file is None else self.file.write(data)

    def flush(self) -> None:
        pass


class KeptFiles:
    """The files of one call. No `delete` removes them until `in_use` ends or this is dropped."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._locks: list[BinaryIO] = []
        self._made: list[Path] = []
        self._places: dict[str, tuple[str, bool]] = {}

    def keep(self, name: str, write: Writer, place: str, has_rows: bool = False) -> str:
        """Gives the path. `name` is `KIND.ENDING`, and errors will call the file `place`."""
        write(content := _Hashing())
        sha256, (kind, ending) = content.hash.hexdigest(), name.split(".")
        path = self._folder / f"{kind}-{sha256[:_HASH_DIGITS]}.{ending}"
        self._places[str(path)] = place, has_rows
        try:
            for _ in range(_ATTEMPTS):
                with contextlib.suppress(FileNotFoundError):
                    if self._hold(path, sha256) or self._make(path, sha256, write, place):
                        return str(path)
            raise OSError("another process keeps removing it")
        except OSError as error:
            remedy = "make room there, or name another store with db="
            raise Failed(
                f"{place}: it cannot be kept in {self._folder}: {error}; {remedy}"
            ) from None

    def _lock(self, file: BinaryIO) -> None:
        self._locks.append(file)
        # Windows removes no file that is open.
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(file, fcntl.LOCK_SH)

    def _hold(self, path: Path, sha256: str) -> bool:
        """Whether the file is there and whole. A damaged one is removed."""
        if not path.exists():
            return False
        self._lock(file := path.open("rb"))
        found = hashlib.sha256()
        while block := file.read(1 << 20):
            found.update(block)
        if found.hexdigest() != sha256:
            file.close()
            path.unlink()
            return False
        return os.path.samestat(os.fstat(file.fileno()), path.stat())

    def _make(self, path: Path, sha256: str, write: Writer, place: str) -> bool:
        self._folder.mkdir(parents=True, exist_ok=True)
        partial = self._folder / f"{uuid.uuid4().hex}.partial"
        try:
            with partial.open("xb") as file:
                write(content := _Hashing(file))
                file.flush()
                os.fsync(file.fileno())
            if content.hash.hexdigest() != sha256:
                raise BadInput(f"{place}: it changed while it was being saved; give a copy")
            try:
                # Unlike a move, this never replaces a file that another run has locked.
                os.link(partial, path)
            except FileExistsError:
                return self._hold(path, sha256)
            except OSError:
                partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
        self._made.append(path)
        self._lock(held := path.open("rb"))
        return os.path.samestat(os.fstat(held.fileno()), path.stat())

    @contextlib.contextmanager
    def in_use(self) -> Iterator[None]:
        """Around the engine's work. Its errors then name arguments in place of files."""
        with self.discarded_on_error(), self.reworded():
            yield
        self._unlock()

    @contextlib.contextmanager
    def reworded(self) -> Iterator[None]:
        try:
            yield
        except BadInput as error:
            error.args = (self._reworded(str(error)),)
            raise

    @contextlib.contextmanager
    def discarded_on_error(self) -> Iterator[None]:
        """After an error, removes the files that this call has made, unless a run needs them."""
        try:
            yield
        except BaseException:
            self._discard()
            raise

    def _discard(self) -> None:
        self._unlock()
        store = str(self._folder).removesuffix(_ENDING)
        for path in self._made if self._folder.suffix == _ENDING else ():
            # The error that ends the call matters more.
            with contextlib.suppress(BadInput, Failed):
                _native.free_input(store, path.name)

    def _reworded(self, message: str) -> str:
        for path, (place, has_rows) in self._places.items():
            pieces = re.split(re.escape(path) + r"(?:, line (\d+))?", message)
            for at in range(1, len(pieces), 2):
                # The header is line 1.
                row = int(pieces[at] or 0) - 2
                pieces[at] = f"{place}, row {row}" if has_rows and row >= 0 else place
            message = "".join(pieces)
        return message

    def _unlock(self) -> None:
        while self._locks:
            file = self._locks.pop()
            # A forked child shares the lock, which closing alone would leave to it.
            if sys.platform != "win32" and not file.closed:
                import fcntl

                fcntl.flock(file, fcntl.LOCK_UN)
            file.close()

    def __del__(self) -> None:
        for file in self._locks:
            file.close()

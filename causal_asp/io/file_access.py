"""File access: atomic writes, checks of output paths, and read errors as InputError."""

import csv
import os
import signal
import stat
import threading
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from causal_asp.core.errors import InputError


@contextmanager
def defer_signals() -> Iterator[None]:
    """Postpone SIGINT (Ctrl-C) and SIGTERM until the block has ended, then raise the first one.

    This does nothing outside the main thread, where Python cannot set signal handlers.
    """
    pending_signals: list[int] = []
    is_main_thread = threading.current_thread() is threading.main_thread()
    previous_handlers = {
        number: signal.signal(number, lambda received, _: pending_signals.append(received))
        for number in (signal.SIGINT, signal.SIGTERM)
        # None is a handler that was installed outside Python, and could not be restored.
        if is_main_thread and signal.getsignal(number) is not None
    }
    try:
        yield
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)
        if pending_signals:
            signal.raise_signal(pending_signals[0])


def write_atomically(path: Path, content: bytes) -> None:
    """Write `content` to `path` completely or not at all, and raise InputError on failure.

    An existing file keeps its permissions, and a symbolic link is followed. A pipe or a device is
    written to directly.
    """
    check_writable([path])
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(content)
            return
        with defer_signals():
            _replace_file(path.resolve(), content)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _replace_file(path: Path, content: bytes) -> None:
    """Write `content` to a temporary file in the same directory, and rename that to `path`.

    It gets the mode of any file that it replaces and, where permitted, the group and the owner.
    """
    temporary_path = path.with_name(f".{os.urandom(8).hex()}.part")
    try:
        with temporary_path.open("xb") as file:
            if path.exists():
                old_stat = path.stat()
                with suppress(PermissionError, AttributeError):  # Windows has no os.chown
                    os.chown(temporary_path, -1, old_stat.st_gid)
                    os.chown(temporary_path, old_stat.st_uid, -1)
                temporary_path.chmod(stat.S_IMODE(old_stat.st_mode))
            file.write(content)
        temporary_path.replace(path)
    finally:
        temporary_path.unlink(missing_ok=True)


def collect_input_paths(*arguments: object) -> tuple[Path, ...]:
    """Return the absolute paths of the existing files that `arguments` name.

    Lists, tuples and the values of mappings are searched recursively. A directory contributes its
    `.lp` files. Anything else is ignored.
    """
    paths: list[Path] = []
    for argument in arguments:
        if isinstance(argument, Mapping | list | tuple):
            paths += collect_input_paths(
                *(argument.values() if isinstance(argument, Mapping) else argument)
            )
        elif isinstance(argument, str | os.PathLike) and os.path.exists(argument):
            path = Path(argument).absolute()
            paths += path.glob("*.lp") if os.path.isdir(path) else [path]
    return tuple(paths)


def check_writable(outputs: Iterable[str | os.PathLike[str]], inputs: Sequence[Path] = ()) -> None:
    """Raise InputError if a path in `outputs` cannot be written, is the same file as one of
    `inputs`, or occurs twice. Nothing is written, so this can run before any work is done."""
    seen_paths = set()
    for path in map(Path, outputs):
        if reason := _get_unwritable_reason(path):
            raise InputError(f"Cannot write {path}: {reason}.")
        if path.is_file() and any(other.exists() and path.samefile(other) for other in inputs):
            raise InputError(f"Will not write {path}: it is an input.")
        if path.resolve() in seen_paths:
            raise InputError(f"Will not write {path}: it is given for two outputs.")
        seen_paths.add(path.resolve())


def _get_unwritable_reason(path: Path) -> str | None:
    """Return why `path` cannot be written, as a clause, or None if it can."""
    directory = (path.resolve() if path.is_symlink() else path).parent
    if path.is_dir():
        return "it is a directory"
    if path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):
        return "it is read-only"
    is_special_file = path.exists() and not path.is_file()  # a pipe or a device
    if is_special_file or (directory.is_dir() and os.access(directory, os.W_OK)):
        return None
    return (
        "its directory is read-only" if directory.is_dir() else f"there is no directory {directory}"
    )


@contextmanager
def translate_read_errors(path: object, *error_types: type[Exception]) -> Iterator[None]:
    """Re-raise errors from reading `path` inside the block as an InputError that names it.

    This covers I/O, CSV, decompression, decoding and memory errors, and any of `error_types`.
    """
    error_types = (*error_types, OSError, EOFError, csv.Error, zlib.error)
    try:
        yield
    except error_types as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(f"Cannot read {path}: {reason}.") from error
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except MemoryError:
        raise InputError(f"Cannot read {path}: it does not fit in memory.") from None


def read_utf8(path: Path) -> str:
    """Return the text of the UTF-8 file `path` without any byte-order mark, or raise InputError."""
    with translate_read_errors(path):
        return path.read_text("utf-8-sig")

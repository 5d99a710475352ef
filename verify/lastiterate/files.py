"""Reading files within a size limit, and writing them so that a crash never leaves half of one."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from lastiterate.errors import InputError, TooLargeError

MEBIBYTE = 1 << 20


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    if len(data) > limit:
        raise TooLargeError(f"{path}: larger than the limit of {limit // MEBIBYTE} MiB")
    return data


def read_text(path: Path, limit: int) -> str:
    """Read a file that must be UTF-8, as TOML must. A byte-order mark is dropped."""
    try:
        return read_bytes(path, limit).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: byte {error.start} is not UTF-8; save it as UTF-8") from error


def read_json(path: Path, limit: int, parse_float: Callable[[str], Any] = float) -> Any:
    data = read_bytes(path, limit)
    try:
        return json.loads(data, parse_float=parse_float)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: not valid JSON: {error}") from error


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Make the folder of `path`, and turn a failure to write into a message that names the file."""
    try:
        with suppress(FileExistsError):  # If the folder is a file, the write says so.
            path.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        raise InputError(f"{path}: cannot write: {error.strerror}") from error


def write_atomically(path: Path, content: str | bytes) -> None:
    """Write a file so that, after a crash, it holds either all of `content` or its old content."""
    partial = path.parent / f".{path.name}.{os.getpid()}.partial"
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    with writing(path):
        try:
            with partial.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)

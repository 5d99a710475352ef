"""A campaign's finished shards on disk, one line of JSON each, so that it can resume."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lastiterate.checking.result import Result
from lastiterate.files import writing


class FinishedShard(NamedTuple):
    """One finished shard. `seconds` is how long the campaign had run by then."""

    task: str
    shard: int
    seconds: float
    result: Result


def read(path: Path) -> Iterator[FinishedShard]:
    """The entries of a journal. A line cut short by a crash is skipped, and its shard rerun."""
    with suppress(OSError), path.open("rb") as lines:
        for line in lines:
            with suppress(ValueError, LookupError, TypeError):
                task, shard, seconds, result = json.loads(line)
                yield FinishedShard(task, shard, seconds, Result.from_json(result))


def append(path: Path, entry: FinishedShard) -> None:
    with writing(path), path.open("a") as file:
        # Starting with the newline keeps this entry apart from one that was cut short.
        file.write("\n" + json.dumps([*entry[:-1], entry.result.to_json()]))

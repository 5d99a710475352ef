"""The oracle that `fuzz` or `replay` is given: in a Python file, saved as JSON, or made of data."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from lastiterate.checking.witnesses.snippet import with_subject
from lastiterate.checking.witnesses.witness import Witness
from lastiterate.errors import InputError
from lastiterate.formats.code import UserFile, split_reference
from lastiterate.formats.data_file import SUFFIXES, read_column
from lastiterate.formats.oracle_file import read_oracle
from lastiterate.fuzzing.noise.recording import Recording
from lastiterate.model.oracles.quantile import Quantile


class OracleSource(NamedTuple):
    """Where the user's noise is: `reference` is FILE.py:NAME, FILE.json or a data file.

    The other fields are the options for a data file.
    """

    reference: str
    column: str | None = None
    centre: bool = False
    quantile: str | None = None

    def load(self) -> Any:
        return self.loader()[0]()

    def loader(self) -> tuple[Callable[[], Any], list[UserFile]]:
        """A picklable function that returns the oracle, and the Python files that it runs."""
        if self.reference.lower().endswith(SUFFIXES):
            return partial(_same, self._from_data()), []
        if self.column or self.centre or self.quantile:
            raise InputError(
                f"{self.reference}: --column, --centre and --quantile are for data files"
            )
        if self.reference.lower().endswith(".json"):
            return partial(_same, read_oracle(Path(self.reference))), []
        file, name = split_reference(self.reference)
        return partial(file.get, name), [file]

    def words(self) -> list[str]:
        """The command-line arguments that name this source."""
        words = [self.reference]
        for name, value in self._options().items():
            words.append(f"--{name}" if value is True else f"--{name}={value}")
        return words

    def named_in(self, witness: Witness) -> Witness:
        """The witness, with a snippet that loads this oracle."""
        options = "".join(f", {name}={value!r}" for name, value in self._options().items())
        expression = f"OracleSource({self.reference!r}{options}).load()"
        return with_subject(witness, f"from {__name__} import OracleSource", expression)

    def _options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._fields[1:] if getattr(self, name)}

    def _from_data(self) -> Any:
        recording = Recording(read_column(Path(self.reference), self.column))
        if self.quantile is not None:
            return Quantile(recording.law(), self.quantile)
        return recording.centred() if self.centre else recording


def _same(oracle: Any) -> Any:
    return oracle

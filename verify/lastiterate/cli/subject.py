"""The options that say which oracle `fuzz` or `replay` is about."""

import argparse
from dataclasses import replace
from typing import TypeVar

from lastiterate.checking.result import Audit, Result
from lastiterate.formats.oracle_source import OracleSource

AnyAudit = TypeVar("AnyAudit", bound=Audit)


def add_data_options(parser: argparse.ArgumentParser) -> None:
    data = parser.add_argument_group("for a CSV or .npy file")
    data.add_argument("--column", metavar="NAME", help="the column's name, or its position from 1")
    use = data.add_mutually_exclusive_group()
    use.add_argument(
        "--centre",
        "--center",
        action="store_true",
        help="judge the empirical law of the values, shifted to mean 0",
    )
    use.add_argument(
        "--quantile", metavar="LEVEL", help="judge SGD for this quantile of the data, such as 0.9"
    )
    use.add_argument(
        "--median", dest="quantile", action="store_const", const="1/2", help="--quantile 1/2"
    )


def source_of(reference: str, arguments: argparse.Namespace) -> OracleSource:
    return OracleSource(reference, arguments.column, arguments.centre, arguments.quantile)


def result_naming(source: OracleSource, result: Result) -> Result:
    """The result, with a snippet in its witness that loads the oracle and so runs as it is."""
    return replace(result, witness=result.witness and source.named_in(result.witness))


def audit_naming(source: OracleSource, audit: AnyAudit) -> AnyAudit:
    """`result_naming` for each result."""
    return replace(audit, results=tuple(result_naming(source, result) for result in audit))

"""Three engines answer one question, `expectation`, with one kind of result, an `Estimate`."""

from lastiterate.engines.dispatch import expectation
from lastiterate.engines.question import Average, Observable, TimeAverage

__all__ = ["Average", "Observable", "TimeAverage", "expectation"]

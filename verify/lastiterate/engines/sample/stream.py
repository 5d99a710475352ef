"""The source of random numbers for a question."""

import os

import numpy as np

from lastiterate.engines.question import Question
from lastiterate.model import TracedOracle
from lastiterate.model.fingerprint import fingerprint


def stream(question: Question, *labels: object) -> np.random.Generator:
    """A generator that is seeded by the question and the `labels`.

    The same question gets the same numbers in every process, so that a replay repeats. Another
    question gets fresh ones, so that a search cannot steer its cases toward a lucky seed. A
    question with content that cannot be read, such as an open file, gets fresh numbers every time.
    """
    fields = question.problem.arguments()
    if isinstance(noise := fields["noise"], TracedOracle):
        fields["noise"] = noise.oracle
    digest = fingerprint(fields, question[1:], labels, unseen=os.urandom(16))
    return np.random.default_rng(int.from_bytes(digest))

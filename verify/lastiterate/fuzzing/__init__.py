"""Judging a user's own oracle (`fuzzer.fuzz`) or their own update (`step.check_step`)."""

from lastiterate.fuzzing.recording import Recording
from lastiterate.model.noise.reading import as_noise

__all__ = ["Recording", "as_noise"]

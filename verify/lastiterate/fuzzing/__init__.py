"""Judging a user's own oracle (`fuzzer.fuzz`) or their own update (`step.check_step`)."""

from lastiterate.fuzzing.noise import as_noise

__all__ = ["as_noise"]

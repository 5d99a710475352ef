"""Comparing the error of whole runs with bound (2).

`growth` measures how the error changes with the horizon, and `aimed_runs` tries to turn a failed
assumption into a breach of (2). `laws_met` then checks the assumptions on every law that those runs
used.
"""

"""Bounds over cells of states, for runs whose exact states are too many. Each cell is given the
least and the largest value that any of its states can have. docs/long-runs.md has the argument."""

"""The package beside its peers. Run `python -m benchmarks` at the top of the repository."""

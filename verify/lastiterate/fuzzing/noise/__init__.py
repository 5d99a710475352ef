"""The noise under test: its kind, its law or a sample at one query, and the error of one run."""

"""The functions that are minimised."""

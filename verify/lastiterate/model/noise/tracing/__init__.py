"""Answering an engine's queries to an oracle from traces of its function."""

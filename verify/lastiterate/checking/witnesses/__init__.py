"""A refutation as data and as a snippet, and replaying one."""

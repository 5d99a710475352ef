"""Results for people and programs to read: the terminal, JSON and HTML."""

"""What the compiled loops share: the compiler, aligned arrays and threads."""

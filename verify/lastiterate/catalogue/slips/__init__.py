"""Small true statements from the analysis of SGD, each with one slip of a kind that papers have.

They exist to test the search. Each slip is searched exactly as a user's claim is, with plain
strategies and no hint. `audit --mutants` includes the slips. The default audit leaves out the true
statements, and `audit slips` checks them.

The statements were written and derived for this package, and none is quoted from a source.
"""

MODULES = ("sums", "tails", "momentum", "adaptive", "dimension")

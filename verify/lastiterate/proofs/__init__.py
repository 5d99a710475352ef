"""The prover. With the translation in `symbolic/smt.py`, this package is all that a `proved` rests
on. docs/proofs.md states its mathematics.

A claim's own function is run on stand-ins: objects that stand for every value of an input, and
record what is done to them. Each run follows one branch of the function's `if`s, and collects
facts. z3 then shows that the claim's comparisons follow from those facts.

These words are used throughout:

- The *meaning* of a variable is a function that gives its value in a concrete case. A stand-in for
  an object has one too, called `real`. Meanings let a proof be tested against the real function.
- A *question* is an expectation or a recursion that the claim takes. Its value is an unknown, about
  which only a rule can add facts.
- A *scope* is a block in which a rule reasons about any one step. What it assumes is forgotten at
  its end.

A good order for reading is:

| module | job |
| --- | --- |
| `theorem.py`, `axioms.py` | what is proved, and what is taken on trust |
| `forks.py`, `branch.py` | visiting each branch, and what is known along one |
| `rules/` | the rules; only `rules/branches.py` makes a `Theorem` |
| `traced.py`, `questions.py` | the functions and questions that the rules speak of |
| `stand_ins/`, `vectors/` | what z3 is told of each kind of input |
| `confirmation.py`, `purity.py` | checks that the real function is the one that was proved |
| `gram/` | the separate route to the certificates of `tighten` |

`failures.py` only words messages, and `smtlib.py` only exports formulas.
"""

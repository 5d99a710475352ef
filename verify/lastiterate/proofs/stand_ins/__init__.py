"""Stand-ins for every interval, law, list, objective on ℝ, function m of Definition 4, and problem.

Each method of a stand-in returns a new variable. It tells the branch the facts that are true of
that variable for every real object, and the variable's meaning, which is how a real object would
answer. A fact that needs a condition, such as x lying in the domain, either states that condition
or is added only in a scope where it holds.
"""

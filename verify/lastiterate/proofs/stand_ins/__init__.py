"""Stand-ins for every interval, law, function m, objective, list and problem at once.

Each answers a question with a new variable, and tells the branch two things: what is true of that
variable for any real object, and how a real object would answer. Every such fact is guarded by its
own conditions, or is told in a scope where they hold.
"""

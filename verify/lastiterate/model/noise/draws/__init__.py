"""The exact law of a function that draws from a NumPy generator.

The function is run once for each outcome, on a stand-in generator. A finite draw picks one of its
values, and a continuous draw is a `LinearForm`. Comparing or flooring a uniform one splits its
interval. Each outcome is then run again in floats, and must give the same value.
"""

"""Computing the exact law of a function that draws from a NumPy generator.

The function is run once for each way that its draws can fall (`outcome`), on a stand-in for the
generator (`generator`). A finite draw takes one of its values. A continuous draw stays symbolic, as
a `LinearForm`, and comparing or flooring a uniform one splits its interval in two. Each outcome is
then run again in floats, and must give the same value (`confirming`).
"""

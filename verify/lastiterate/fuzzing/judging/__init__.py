"""Checking Assumptions 3 to 6 at given queries of one run.

`examining.examine` is the entry point. It judges exact laws in `exact`, a black box in `sampled`,
and recorded noise in `recorded`.
"""

"""Presenting results in the terminal, as JSON and as HTML pages. No verdict is decided here.

Each command has a module for the terminal and, if it takes --report, one named `..._page`. Pages
are filled in from `templates/`, and their figures are drawn in `plots/`.
"""

"""The plugin runs every claim of the catalogue as a test named after it."""

from lastiterate.catalogue import catalogue

test_catalogue = catalogue()

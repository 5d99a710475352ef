"""Carrying the law of the iterate forward, exactly or within proven bounds."""

"""Claims, and what can be done with one: search it, prove it, tighten it, or replay a witness."""

"""Claims, and what is done to them: search, proof, tightening and replay."""

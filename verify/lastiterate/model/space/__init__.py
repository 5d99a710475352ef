"""Points, and the convex sets that they are projected onto."""

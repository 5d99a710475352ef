"""Definition 4 of the paper: the function m, the map T and the chain Z."""

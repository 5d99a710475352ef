"""The exact states that a run can reach, as a lattice or as a graph."""

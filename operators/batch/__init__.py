"""The ways to fit LDA to an archive, behind one interface. Importing this does not load numba."""

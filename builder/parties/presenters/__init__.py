"""Template data for saved parties."""

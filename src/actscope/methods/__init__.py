"""One package for each method. None imports another."""

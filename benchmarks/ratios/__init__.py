"""Times ingot and its peers in turn, and reports how they compare."""

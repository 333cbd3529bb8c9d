"""Objects in context: Spotlight and Tower networks, and the region-only baseline."""

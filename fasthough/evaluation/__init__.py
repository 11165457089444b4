"""How good a detector is, and how fast."""

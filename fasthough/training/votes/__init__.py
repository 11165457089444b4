"""Learn the words, and how they vote."""

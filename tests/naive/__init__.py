"""What the tests compare against: plain NumPy oracles, and scenes whose truth is known."""

"""Learn the verifier, and how it steers."""

"""The detectors, and what runs them: loading, batches, warming up and the race."""

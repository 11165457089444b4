"""Learning a model. The only user of OSQP, SciPy and scikit-learn."""

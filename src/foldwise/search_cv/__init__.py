"""`SearchCV`: a search as a scikit-learn estimator."""

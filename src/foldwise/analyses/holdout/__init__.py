"""Evaluations on the holdout. Each is called a look, after the method that makes it."""

"""Fitting models on folds: the only costly part."""

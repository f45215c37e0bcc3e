"""Measurements that are too slow, or too tied to a machine, to be tests."""

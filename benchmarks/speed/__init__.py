"""How fast foldwise is beside the fastest other way. Run `python -m benchmarks.speed`."""

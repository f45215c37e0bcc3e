"""The clock that deadlines and estimates of cost share."""

from time import perf_counter

monotonic = perf_counter
"""Before Python 3.13, `time.monotonic` moves in steps of 16 ms on Windows, too long for a score."""

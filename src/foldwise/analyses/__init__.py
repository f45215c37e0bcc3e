"""Everything that is derived from stored predictions.

Each analysis holds its computation, its frozen result, its text, its plot and its section of the
report. Plots are imported where they are drawn, since matplotlib is slow to load.
"""

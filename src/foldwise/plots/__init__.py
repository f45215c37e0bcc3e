"""Plots of plain arrays. Nothing here knows of results; each analysis passes its own arrays.

Each plot is a function that takes an Axes. `canvas` has what they share: colours, new figures and
headings. Users' words go through `text`, so that they stay text.
"""

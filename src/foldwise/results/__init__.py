"""Everything that is derived from stored predictions.

Each kind of result has a frozen class that can print itself (`comparison`, `leaderboard`, ...)
and, in `derive`, the code that works it out.
"""

from foldwise.results.comparison import Comparison
from foldwise.results.leaderboard import Leaderboard
from foldwise.results.look import Look
from foldwise.results.outliers import Outliers, Predictability
from foldwise.results.sweep import Sweep

__all__ = ["Comparison", "Leaderboard", "Look", "Outliers", "Predictability", "Sweep"]

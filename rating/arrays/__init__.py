"""One rubric version of a study as NumPy arrays, for statistics."""

from rating.arrays.loader import load
from rating.arrays.samples import RatedSample
from rating.arrays.study import RaterScores, StudyData
from rating.arrays.tables import ORDERS, Items, Ratings

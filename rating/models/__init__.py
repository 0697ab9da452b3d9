from rating.models.items import Item
from rating.models.judge_runs import JudgeRun
from rating.models.raters import Rater
from rating.models.ratings import EarlierRating, Rating
from rating.models.studies import Criterion, Rubric, Study
from rating.models.uploads import Upload, UploadPart

__all__ = [
    "Criterion",
    "EarlierRating",
    "Item",
    "JudgeRun",
    "Rater",
    "Rating",
    "Rubric",
    "Study",
    "Upload",
    "UploadPart",
]

from rating.models.deliveries import Delivery
from rating.models.gates import DocumentScore, GateVersion, GoldenSet, Scorecard, Scoring
from rating.models.holdouts import Holdout, Look
from rating.models.items import Item
from rating.models.judge_runs import JudgeRun
from rating.models.queues import Desk, Invite, Place, Queue, Turn
from rating.models.raters import PseudonymKey, Rater
from rating.models.ratings import EarlierRating, Rating
from rating.models.studies import Criterion, Rubric, Study
from rating.models.uploads import Upload, UploadPart

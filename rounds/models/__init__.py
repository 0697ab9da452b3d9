from rounds.models.attempts import Attempt
from rounds.models.batches import Batch
from rounds.models.briefs import BriefJob
from rounds.models.calls import Call
from rounds.models.documents import Document, Generation
from rounds.models.github import Exposure, IssueEvent, IssueRound
from rounds.models.rounds import Round
from rounds.models.runs import Run
from rounds.models.scores import Score, Scoreboard
from rounds.models.suites import StoredSuite, SuiteJob

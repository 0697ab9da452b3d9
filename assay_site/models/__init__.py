from assay_site.models.jobs import CachedAnswer, Job
from assay_site.models.log import LogEntry
from assay_site.models.people import ApiToken, Role, SignInLink, User
from assay_site.models.submissions import Submission
from assay_site.models.throttle import ThrottleWindow

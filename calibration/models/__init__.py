from calibration.models.alerts import Alert, Delivery, Destination
from calibration.models.audits import AuditSettings, Headline, Lapse, LedgerEntry
from calibration.models.monitors import (
    BaselineReset,
    ChartPoint,
    DriftStatus,
    Monitor,
    MonitorRun,
    SensitivityTest,
    Series,
)
from calibration.models.prices import Prices
from calibration.models.tunings import Tuning
from calibration.models.validations import GateTrial

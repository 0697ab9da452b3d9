from calibration.models.alerts import Alert, Delivery, Destination
from calibration.models.audits import AuditSettings, Headline, Lapse, LedgerEntry
from calibration.models.monitors import (
    BaselineReset,
    ChartPoint,
    Monitor,
    MonitorRun,
    SensitivityTest,
    Series,
    Standing,
)
from calibration.models.reports import SiteReport
from calibration.models.validations import GateTrial

__all__ = [
    "Alert",
    "AuditSettings",
    "BaselineReset",
    "ChartPoint",
    "Delivery",
    "Destination",
    "GateTrial",
    "Headline",
    "Lapse",
    "LedgerEntry",
    "Monitor",
    "MonitorRun",
    "SensitivityTest",
    "Series",
    "SiteReport",
    "Standing",
]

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

__all__ = [
    "Alert",
    "AuditSettings",
    "BaselineReset",
    "ChartPoint",
    "Delivery",
    "Destination",
    "Headline",
    "Lapse",
    "LedgerEntry",
    "Monitor",
    "MonitorRun",
    "SensitivityTest",
    "Series",
    "Standing",
]

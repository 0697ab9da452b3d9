"""Control charts that tell a real change in quality from noise, and name its cause.

from assay import drift

runs = [drift.Run.of_scores(day, scores) for day, scores in history.items()]
for alert in drift.check_series(runs).alerts:
    print(alert.run, alert.began, alert.change)

SciPy's parts are reached as `scipy.special.x`, which loads each on first use: the site's URLs
import this package, and most commands never draw a chart.
"""

from assay.drift.causes import Cause
from assay.drift.chart import Better, Incident, Settings, Status
from assay.drift.file_check import check_file
from assay.drift.files import read_drift_file
from assay.drift.runs import Run
from assay.drift.series import SeriesReport, check_series
from assay.drift.track import State
from assay.drift.watch import Key, Watch

__all__ = [
    "Better",
    "Cause",
    "Incident",
    "Key",
    "Run",
    "SeriesReport",
    "Settings",
    "State",
    "Status",
    "Watch",
    "check_file",
    "check_series",
    "read_drift_file",
]

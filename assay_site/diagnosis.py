"""What `assay doctor` reports. Each app's `doctor.examine()` yields these."""

from dataclasses import dataclass
from enum import StrEnum


class Health(StrEnum):
    OK = "ok"
    WARNING = "warning"
    BROKEN = "broken"


@dataclass(frozen=True)
class Diagnosis:
    part: str
    health: Health
    found: str
    remedy: str = ""

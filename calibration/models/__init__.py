from calibration.models.audits import AuditSettings, Headline, Lapse, LedgerEntry

__all__ = ["AuditSettings", "Headline", "Lapse", "LedgerEntry"]

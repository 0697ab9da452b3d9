"""Alerts: one for each incident, what people do about it, and its delivery."""

"""Monitors: scoring on a schedule, charting each run, and showing what moved."""

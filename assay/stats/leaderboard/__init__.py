"""Which system is better: from results or votes to one `Comparison`."""

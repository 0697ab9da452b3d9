"""The JSON API. It stores through the importer and the monitors, so it agrees with files."""

"""The top layer, with no models: the home page and the API."""

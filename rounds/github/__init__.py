"""A round in a GitHub issue. `loop.handle` serves both the workflow and the site's webhook."""

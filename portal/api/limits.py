"""What one request, and one token, may ask of the site."""

from assay_site.throttle import Limit

MEGABYTES = 30
DEPTH = 32
RECORDS = 100_000
RUNS = 200
POINTS = 1_000
PAGE = 100

REQUESTS = Limit("api", 1_200, seconds=60)
BAD_TOKENS = Limit("api sign-in", 60)

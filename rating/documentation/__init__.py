"""Documents in a study: static checks, the job that scores them, and the gate in CI."""

"""What every app stands on: settings, jobs, sign-in, the page frame and the command."""

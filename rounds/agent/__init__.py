"""One model at work on one task: its tools, its workspace and the loop. No Django in here."""

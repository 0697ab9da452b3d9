"""A dataset pack: its table of cases, its prompts, and whether its graders can be believed."""

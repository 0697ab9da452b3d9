"""LLM judges: what they are asked, how a reply is read, and the run that asks them."""

"""Pass rates, accumulated per pack version, policy and model."""

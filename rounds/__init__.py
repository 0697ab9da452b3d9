"""Running models on a pack."""

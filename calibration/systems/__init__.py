"""Which of a study's systems is better, and in whose opinion."""

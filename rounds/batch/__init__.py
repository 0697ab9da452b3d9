"""Work that asks models many questions under a budget cap, and can be stopped and resumed."""

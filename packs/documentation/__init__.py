"""Documentation packs: the corpus to be documented, and the static checks of a document."""

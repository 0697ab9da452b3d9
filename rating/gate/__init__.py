"""Score documents: static checks, a judge, their composite, and the gate."""

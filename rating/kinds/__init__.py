"""How each kind of pack shows its outputs to raters: a module with a `LAYOUT`, or else `plain`."""

"""How each kind of monitor gets its scores. `runner.Source` is what each module offers."""

"""How each kind of monitor gets its scores. `running.Source` is what each module offers."""

"""A live Python session: `keeper` runs in the supervisor, `interpreter` beside the code. Only sessions load this."""

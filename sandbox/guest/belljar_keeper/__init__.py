"""The supervisor's side of a Python session: what it believes of the session's state. Only sessions load this."""

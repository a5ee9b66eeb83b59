"""What runs inside a sandbox. Standard library only, for Python 3.9 and later."""

"""What runs inside a sandbox. Standard library only, for Python 3.9 and later."""

import sys

# What a plain start of this interpreter has imported before it runs a file.
STARTED_WITH = frozenset(sys.modules)

"""Precedes the check of each Python package. The package's name comes on stdin."""

import importlib.metadata
import os
import tempfile

importlib.metadata.distribution(input())
os.chdir(tempfile.mkdtemp())

"""Runs the cells of a Python session in one live namespace. Standard library only, for Python 3.9 and later.

The modules share an interpreter with the cells, so their loader gives them builtins of their own. They import each
other only as they load, and open nothing until a cell runs.
"""

"""The pytest entry point: options, hooks and terminal output.

PYTEST_DONT_REWRITE: there are no asserts to explain here.
"""

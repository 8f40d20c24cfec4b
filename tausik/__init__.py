"""Test selection and proof of work for pytest projects.

A child pytest imports this package before it loads its plugins, and would warn of that but for PYTEST_DONT_REWRITE.
"""

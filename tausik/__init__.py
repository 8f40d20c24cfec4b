"""Test selection and proof of work for pytest projects."""

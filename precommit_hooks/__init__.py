"""The git hooks, as pre-commit and prek run them."""

"""The git hooks, as pre-commit and prek run them."""

import gc

gc.set_threshold(20_000)  # before the imports, which the collector would go through again and again

"""What a project has learned: memory, decisions, their graph, search, the shared store, and redaction."""

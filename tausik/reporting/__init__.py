"""The state of a project, for people: its health, its figures and a page of it all."""

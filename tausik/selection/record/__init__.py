"""Watching a process to learn what each test depends on. `child` and all that it imports must stay light."""

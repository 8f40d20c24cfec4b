"""What one file says, as plain data that depends on its text alone, so that it can be cached."""

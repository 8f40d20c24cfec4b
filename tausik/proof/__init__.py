"""The record of what ran, what passed and what has been seen to fail."""

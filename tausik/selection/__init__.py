"""Decides which tests a change can affect."""

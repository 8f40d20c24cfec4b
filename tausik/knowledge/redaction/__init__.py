"""Overwrites text that should never have been recorded, and leaves a trace of having done so."""

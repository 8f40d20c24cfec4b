"""Records that come and go: state files in git, and the original TAUSIK's database."""

"""Reading Python source for its meaning: what a statement binds, what it mentions, and what an edit changed."""

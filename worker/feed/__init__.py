"""Following NLM's feed, a mirror of it or a watched folder."""

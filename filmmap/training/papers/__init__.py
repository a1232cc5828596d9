"""Five published networks, rebuilt from their papers' texts. docs/papers.md says what had to be guessed."""

"""Training of the shipped model. Only `network`, `loop` and `export` need torch."""

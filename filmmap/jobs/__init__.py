"""The Python function behind each command. These tie the stages together."""

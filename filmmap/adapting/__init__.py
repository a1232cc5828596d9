"""Teaching a model one farm from a few marks, with no torch."""

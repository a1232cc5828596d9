"""Labelled imagery, in the formats that users have it in."""

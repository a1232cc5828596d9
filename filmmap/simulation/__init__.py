"""Rendered fields and flights with exact truth. No pixel comes from a photograph."""

"""Five published networks, rebuilt from their papers' texts. docs/papers.md says what had to be guessed."""

NAMES = ("inception-unet", "rdt-net", "yolo-egasf", "rse-yolo-seg", "cotton-yolo-seg")
"""Here, so that `--help` can list them without torch."""

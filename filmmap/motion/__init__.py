"""The motion between images, and the camera poses that follow from it."""

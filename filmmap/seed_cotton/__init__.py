"""The impurity rate of seed cotton, from photos of samples on dark cloth."""

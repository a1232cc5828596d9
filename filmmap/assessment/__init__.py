"""From coverage to weight and grade, by way of weighed quadrats."""

"""From film scores to pieces, and from pieces to totals by cell, frame and field."""

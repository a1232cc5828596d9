"""Which items belong together, given the pairs that are linked."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components


def linked_groups(first: np.ndarray, second: np.ndarray, count: int) -> np.ndarray:
    """For each of `count` items, the number of its group."""
    links = coo_array((np.ones(len(first), bool), (first, second)), shape=(count, count))
    return connected_components(links, directed=False)[1]

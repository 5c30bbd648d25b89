"""Plain facts about an input."""

import numpy as np


def is_square(array: np.ndarray) -> bool:
    return array.ndim == 2 and len(array) == array.shape[1]


def has_full_rank(array: np.ndarray) -> bool:
    return array.ndim != 2 or array.size > 2500 or bool(np.linalg.matrix_rank(array) == min(array.shape))


def has_ties(array: np.ndarray) -> bool:
    free = array[np.triu_indices(len(array))] if array.ndim == 2 and np.array_equal(array, array.T) else array
    return len(np.unique(free)) < free.size


def scale_of(array: np.ndarray) -> float:
    return float(abs(array).max(initial=0, where=np.isfinite(array)))

import numpy as np
import pytest

from chalkgrad.checks import as_array

BUILDS_ON = {"max_entropy": ["information", "entropy"]}


def assert_maximises(student, reference, values, position):
    """`position` places the mean between the smallest value (0) and the largest (1)."""
    spread = np.ptp(values)
    mean = float(values.min() + position * spread)
    case = f"for {len(values)} values from {values.min():.6g} to {values.max():.6g} and a mean of {mean:.6g}"
    p = as_array(student.max_entropy(values, mean), values.shape, case)
    assert p.min() > -1e-12, f"{case}, you give a probability of {p.min():.3g}"
    assert abs(p.sum() - 1) <= 1e-6, f"{case}, your probabilities sum to {p.sum():.8g}"
    p = p / p.sum()
    reached = float(p @ values)
    assert abs(reached - mean) <= 1e-4 * spread, f"{case}, your distribution has a mean of {reached:.8g}"
    # Comparing at the mean that was reached keeps a permitted error in the mean from counting as lost entropy.
    shortfall = reference.entropy(reference.max_entropy(values, reached)) - reference.entropy(p)
    assert shortfall <= 1e-4, f"{case}, another distribution with your mean has {shortfall:.2g} nats more entropy"


def uneven_values(rng, size, low, high):
    """Values that rise from `low` to `high`, with gaps that widen."""
    steps = np.cumsum(rng.uniform(0.8, 1.2, size=size) * np.linspace(1, 2.5, size))
    return low + (high - low) * (steps - steps[0]) / np.ptp(steps)


@pytest.mark.exercise("max_entropy", points=2)
def test_max_entropy_values(student, reference, rng):
    """Finds the distribution for means on either side of the values' average."""
    assert_maximises(student, reference, np.arange(1.0, 7.0), rng.uniform(0.62, 0.72))
    assert_maximises(student, reference, uneven_values(rng, 7, -2, 3), rng.uniform(0.22, 0.3))
    assert_maximises(student, reference, uneven_values(rng, 4, -4, -1), rng.uniform(0.6, 0.7))


@pytest.mark.exercise("max_entropy", points=0.25)
def test_max_entropy_unsorted(student, reference, rng):
    """Keeps the order of values that are not sorted."""
    assert_maximises(student, reference, uneven_values(rng, 5, -2, 3)[[3, 0, 4, 2, 1]], rng.uniform(0.6, 0.7))


@pytest.mark.exercise("max_entropy", points=0.25)
def test_max_entropy_two_values(student, reference, rng):
    """Finds the distribution on just two values."""
    assert_maximises(student, reference, np.array([-1.0, 2.5]), rng.uniform(0.25, 0.4))


@pytest.mark.exercise("max_entropy", points=0.25)
def test_max_entropy_at_the_average(student, reference, rng):
    """Is uniform when the mean is the values' average, and not when it is above."""
    for position in (0.5, rng.uniform(0.53, 0.55), rng.uniform(0.62, 0.68)):
        assert_maximises(student, reference, np.arange(-2.0, 3.0), position)


@pytest.mark.exercise("max_entropy", points=0.75)
def test_max_entropy_near_the_ends(student, reference, rng):
    """Finds the distribution when the mean is near the smallest or the largest value, and the values cluster."""
    # A mean beyond the cluster needs a large multiplier, and one across the gap makes Newton's method overshoot.
    values = np.sort([0, *rng.uniform(0.08, 0.16, size=10), 1])
    for sign in (1, -1):
        for position in (rng.uniform(0.051, 0.055), rng.uniform(0.93, 0.949)):
            assert_maximises(student, reference, np.sort(sign * values), position if sign > 0 else 1 - position)


@pytest.mark.exercise("max_entropy", points=0.5)
def test_max_entropy_shifted_values(student, reference, rng):
    """Finds the distribution for values far from 0, whether close together or far apart."""
    assert_maximises(student, reference, uneven_values(rng, 5, 7, 10), rng.uniform(0.8, 0.85))
    assert_maximises(student, reference, uneven_values(rng, 5, -10, -8), rng.uniform(0.15, 0.25))
    assert_maximises(student, reference, uneven_values(rng, 8, -9, 10), rng.uniform(0.6, 0.7))

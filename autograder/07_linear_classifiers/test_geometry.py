import numpy as np
import pytest

from chalkgrad.checks import assert_close

BUILDS_ON = {"project_onto_boundary": ["signed_distance"]}

# A small constant added for safety is charged for by the checks on small scales, and not by the others too.
# The room is too small for a rounded result.
ROUGHLY = {"atol": 2e-6}


def boundary(rng, rows, columns, length):
    """Points on alternate sides of a boundary that misses the origin, with a normal of mixed signs and this length."""
    normal = rng.uniform(0.4, 1, size=columns) * (-1) ** np.arange(1, columns + 1)
    normal /= np.linalg.norm(normal)
    offset = rng.choice([-1, 1]) * rng.uniform(0.5, 1.5)
    X = rng.normal(scale=2, size=(rows, columns))
    distances = rng.uniform(0.5, 3, size=rows) * (-1) ** np.arange(1, rows + 1)
    return X + np.outer(distances - X @ normal - offset, normal), length * normal, length * offset


def through_the_origin(rng):
    """A weight and a bias of 0, with a point on each side and one exactly on the boundary."""
    return rng.uniform(0.5, 2, size=(3, 2)) * [[1, 1], [-1, 0], [1, -1]], np.array([0, -rng.uniform(2, 5)]), 0.0


@pytest.mark.exercise("signed_distance", points=0.5)
def test_distance_unit_normal(student, reference, rng):
    """Gives the distance and its sign on both sides of the boundary, when w has norm 1."""
    args = boundary(rng, 7, 3, 1)
    assert_close(student.signed_distance(*args), reference.signed_distance(*args), **ROUGHLY)


@pytest.mark.exercise("signed_distance", points=0.5)
def test_distance_any_normal(student, reference, rng):
    """Is right for a w that is longer or shorter than 1."""
    for args in (boundary(rng, 7, 3, rng.uniform(2, 5)), boundary(rng, 4, 4, rng.uniform(0.3, 0.6))):
        assert_close(student.signed_distance(*args), reference.signed_distance(*args), **ROUGHLY)


@pytest.mark.exercise("signed_distance", points=0.25)
def test_distance_extreme_normal(student, reference, rng):
    """Is right for a w whose norm is tiny or huge."""
    for args in (boundary(rng, 3, 2, 3e-14), boundary(rng, 3, 2, 3e14)):
        assert_close(student.signed_distance(*args), reference.signed_distance(*args))


@pytest.mark.exercise("signed_distance", points=0.25)
def test_distance_one_example(student, reference, rng):
    """Keeps the examples' axis for a single example."""
    args = boundary(rng, 1, 2, rng.uniform(2, 5))
    assert_close(student.signed_distance(*args), reference.signed_distance(*args), **ROUGHLY)


@pytest.mark.exercise("signed_distance", points=0.25)
def test_distance_one_feature(student, reference, rng):
    """Is right for a single feature."""
    args = boundary(rng, 5, 1, rng.uniform(0.3, 0.6))
    assert_close(student.signed_distance(*args), reference.signed_distance(*args), **ROUGHLY)


@pytest.mark.exercise("signed_distance", points=0.25)
def test_distance_zeros(student, reference, rng):
    """Is right when a weight and the bias are 0, and for a point on the boundary."""
    args = through_the_origin(rng)
    assert_close(student.signed_distance(*args), reference.signed_distance(*args), **ROUGHLY)


@pytest.mark.exercise("project_onto_boundary", points=0.5)
def test_projection_unit_normal(student, reference, rng):
    """Finds the nearest point of the boundary from both sides, when w has norm 1."""
    args = boundary(rng, 7, 3, 1)
    assert_close(student.project_onto_boundary(*args), reference.project_onto_boundary(*args), **ROUGHLY)


@pytest.mark.exercise("project_onto_boundary", points=0.5)
def test_projection_any_normal(student, reference, rng):
    """Is right for a w that is longer or shorter than 1."""
    for args in (boundary(rng, 7, 3, rng.uniform(2, 5)), boundary(rng, 4, 4, rng.uniform(0.3, 0.6))):
        assert_close(student.project_onto_boundary(*args), reference.project_onto_boundary(*args), **ROUGHLY)


@pytest.mark.exercise("project_onto_boundary", points=0.25)
def test_projection_extreme_normal(student, reference, rng):
    """Is right for a w whose norm is tiny or huge."""
    for args in (boundary(rng, 3, 2, 3e-14), boundary(rng, 3, 2, 3e14)):
        assert_close(student.project_onto_boundary(*args), reference.project_onto_boundary(*args))


@pytest.mark.exercise("project_onto_boundary", points=0.25)
def test_projection_one_example(student, reference, rng):
    """Keeps the examples' axis for a single example."""
    args = boundary(rng, 1, 2, rng.uniform(2, 5))
    assert_close(student.project_onto_boundary(*args), reference.project_onto_boundary(*args), **ROUGHLY)


@pytest.mark.exercise("project_onto_boundary", points=0.25)
def test_projection_one_feature(student, reference, rng):
    """Is right for a single feature."""
    args = boundary(rng, 5, 1, rng.uniform(0.3, 0.6))
    assert_close(student.project_onto_boundary(*args), reference.project_onto_boundary(*args), **ROUGHLY)


@pytest.mark.exercise("project_onto_boundary", points=0.25)
def test_projection_zeros(student, reference, rng):
    """Is right when a weight and the bias are 0, and for a point on the boundary."""
    args = through_the_origin(rng)
    assert_close(student.project_onto_boundary(*args), reference.project_onto_boundary(*args), **ROUGHLY)

import numpy as np
import pytest

from chalkgrad.checks import as_array, assert_close, formula, scenario

BUILDS_ON = {
    "alpha_bars": [],
    "add_noise": [],
    "noise_loss": [],
    "estimate_clean": ["add_noise"],
    "reverse_step": ["estimate_clean"],
    "sample": ["alpha_bars", "reverse_step"],
    "guided_noise": [],
}


def assert_agrees(student, reference, name, *args):
    assert_close(getattr(student, name)(*args), getattr(reference, name)(*args))


@pytest.mark.exercise("alpha_bars", points=1)
def test_alpha_bars(student, reference, rng):
    """Gives the running product of 1 - beta."""
    assert_agrees(student, reference, "alpha_bars", rng.uniform(0.05, 0.4, size=6))


def batch(rng, rows=4, columns=3):
    """Examples, noise, and an alpha bar for each example."""
    return *rng.normal(size=(2, rows, columns)), rng.uniform(0.1, 0.9, size=rows)


@pytest.mark.exercise("add_noise", points=1.75)
def test_add_noise(student, reference, rng):
    """Fades each example and adds its noise, by its own alpha bar."""
    assert_agrees(student, reference, "add_noise", *batch(rng))


@pytest.mark.exercise("add_noise", points=0.5)
def test_add_noise_square(student, reference, rng):
    """Gives each row its alpha bar when N equals D."""
    assert_agrees(student, reference, "add_noise", *batch(rng, rows=3))


@pytest.mark.exercise("add_noise", points=0.25)
def test_add_noise_sizes_of_one(student, reference, rng):
    """Keeps the shape when N or D is 1."""
    for args in (batch(rng, rows=1), batch(rng, columns=1)):
        assert_agrees(student, reference, "add_noise", *args)


@pytest.mark.exercise("add_noise", points=0.25)
def test_add_noise_extremes(student, reference, rng):
    """Is right when alpha bar is 0 or 1."""
    assert_agrees(student, reference, "add_noise", *batch(rng, rows=2)[:2], np.array([0.0, 1]))


@pytest.mark.exercise("add_noise", points=0.25)
def test_add_noise_integers(student, reference, rng):
    """Gives fractions when x0 holds integers."""
    assert_agrees(student, reference, "add_noise", rng.integers(1, 9, size=(4, 3)), *batch(rng)[1:])


def assert_part(student, reference, rng, index, what):
    args = batch(rng)[:2]
    got = student.noise_loss(*args)
    assert isinstance(got, (tuple, list)) and len(got) == 2, "expected (loss, gradient)"
    assert_close(got[index], reference.noise_loss(*args)[index], what)


@pytest.mark.exercise("noise_loss", points=0.75)
def test_loss(student, reference, rng):
    """Gives the mean over the examples of the squared distance."""
    assert_part(student, reference, rng, 0, "the loss")


@pytest.mark.exercise("noise_loss", points=1)
def test_loss_gradient(student, reference, rng):
    """Gives the loss's gradient in the guess."""
    assert_part(student, reference, rng, 1, "the gradient")


@pytest.mark.exercise("noise_loss", points=0.25)
def test_loss_sizes_of_one(student, reference, rng):
    """Is right when N or D is 1."""
    for args in (batch(rng, rows=1), batch(rng, columns=1)):
        assert_agrees(student, reference, "noise_loss", *args[:2])


@pytest.mark.exercise("estimate_clean", points=1.25)
def test_estimate(student, reference, rng):
    """Takes out the guessed noise, and undoes the fading."""
    assert_agrees(student, reference, "estimate_clean", *batch(rng))


@pytest.mark.exercise("estimate_clean", points=0.25)
def test_estimate_square(student, reference, rng):
    """Gives each row its alpha bar when N equals D."""
    assert_agrees(student, reference, "estimate_clean", *batch(rng, rows=3))


@pytest.mark.exercise("estimate_clean", points=0.25)
def test_estimate_sizes_of_one(student, reference, rng):
    """Keeps the shape when N or D is 1."""
    for args in (batch(rng, rows=1), batch(rng, columns=1)):
        assert_agrees(student, reference, "estimate_clean", *args)


@pytest.mark.exercise("estimate_clean", points=0.25)
def test_estimate_with_no_noise(student, reference, rng):
    """Is right when an alpha bar is 1."""
    assert_agrees(student, reference, "estimate_clean", *batch(rng, rows=2)[:2], np.array([1, 0.3]))


test_best_noise_guess = formula(
    "best_noise_guess", points=2, x=(-3, 3), alpha_bar=(0.1, 0.9), mean=(0.5, 3), var=(1.5, 5)
)


def a_step(rng, rows=4, columns=3, loudness=1):
    x, predicted, noise = rng.normal(size=(3, rows, columns))
    return x, predicted, rng.uniform(0.1, 0.3), rng.uniform(0.2, 0.45), loudness * noise


@pytest.mark.exercise("reverse_step", points=1.5)
def test_reverse_mean(student, reference, rng):
    """Gives the mean when the fresh noise is 0."""
    assert_agrees(student, reference, "reverse_step", *a_step(rng, loudness=0))


@pytest.mark.exercise("reverse_step", points=1.25)
def test_reverse_noise(student, reference, rng):
    """Adds the fresh noise, scaled to have the variance beta."""
    assert_agrees(student, reference, "reverse_step", *a_step(rng))


@pytest.mark.exercise("reverse_step", points=0.25)
def test_reverse_sizes_of_one(student, reference, rng):
    """Keeps the shape when N or D is 1."""
    for args in (a_step(rng, rows=1), a_step(rng, columns=1)):
        assert_agrees(student, reference, "reverse_step", *args)


test_informed_variance = formula("informed_variance", points=2, beta=(0.05, 0.5), alpha_bar_before=(0.1, 0.9))

test_kl_weight = formula("kl_weight", points=2, beta=(0.05, 0.4), alpha_bar=(0.1, 0.55))


@scenario
def walk_back(notebook, x, betas, noises):
    """The guess depends on the points and on the level of noise."""
    return notebook.sample(lambda x, alpha_bar: np.tanh(x) + alpha_bar, x, betas, noises)


def paths(student, reference, rng, steps, loudness=1, unused=0):
    """The student's path and the reference's. `unused` scales the noise that the last step must not add."""
    noises = loudness * rng.normal(size=(steps, 2, 3))
    noises[0] *= unused
    args = rng.normal(size=(2, 3)), rng.uniform(0.1, 0.4, size=steps), noises
    return as_array(student.run(walk_back, *args), (steps + 1, 2, 3), "the path"), reference.run(walk_back, *args)


@pytest.mark.exercise("sample", points=1.75)
def test_sample_means(student, reference, rng):
    """Takes the steps from T down to 1, each with its own beta and alpha bar, when the noises are 0."""
    assert_close(*paths(student, reference, rng, 4, loudness=0), "the path")


@pytest.mark.exercise("sample", points=1.25)
def test_sample_noises(student, reference, rng):
    """Adds noises[t - 1] at step t."""
    assert_close(*paths(student, reference, rng, 4), "the path")


@pytest.mark.exercise("sample", points=0.75)
def test_sample_last_step(student, reference, rng):
    """Adds no noise in the last step."""
    assert_close(*paths(student, reference, rng, 3, unused=1), "the path")


@pytest.mark.exercise("sample", points=0.25)
def test_sample_one_step(student, reference, rng):
    """Is right when T is 1."""
    assert_close(*paths(student, reference, rng, 1), "the path")


@pytest.mark.exercise("guided_noise", points=1)
def test_guided(student, reference, rng):
    """Combines the two guesses, for a strength below 1 and one above it."""
    for strength in (rng.uniform(0.1, 0.4), rng.uniform(2, 6)):
        assert_agrees(student, reference, "guided_noise", *batch(rng)[:2], strength)

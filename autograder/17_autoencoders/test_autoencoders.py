import numpy as np
import pytest

from chalkgrad.checks import assert_close

LAYER_SIZES = (6, 4, 3), (1, 3, 5), (4, 2, 1), (3, 1, 2), (3, 3, 3)
BATCH_SHAPES = (5, 3), (1, 4), (6, 1)


def either_sign(rng, shape, high=1.0):
    """Values that stay away from 0, so that no term can go missing unnoticed."""
    return rng.choice([-1, 1], size=shape) * rng.uniform(0.2, high, size=shape)


def parts(result, names):
    """A returned tuple by name, so that each part can earn its own points."""
    is_stack = isinstance(result, np.ndarray) and result.ndim == 3
    is_sequence = (is_stack or isinstance(result, (tuple, list))) and len(result) == len(names)
    assert is_sequence, f"expected the {len(names)} parts ({', '.join(names)})"
    return dict(zip(names, result))


def assert_parts(got, expected, names, *judged):
    got, expected = parts(got, names), parts(expected, names)
    for name in judged:
        assert_close(got[name], expected[name], name)


def layer(rng, N, D, K):
    return rng.normal(size=(N, D)), either_sign(rng, (D, K), high=0.7), either_sign(rng, K)


def layers(rng):
    for sizes in LAYER_SIZES:
        yield layer(rng, *sizes)
    # One row of A is exactly 0, and the others run from tiny to saturated on both sides.
    X = np.array([[0], [1e-4], [6], [-6], [990], [-990]])
    yield X, np.array([[rng.uniform(0.8, 1), rng.uniform(-1, -0.2)]]), np.zeros(2)


@pytest.mark.exercise("tanh_layer", points=1)
def test_layer(student, reference, rng):
    """Gives the layer's output, of shape (N, K), also when a size is 1 or the tanh saturates."""
    for args in layers(rng):
        assert_close(student.tanh_layer(*args), reference.tanh_layer(*args))


def assert_layer_backward(student, reference, rng, *judged):
    for X, W, b in layers(rng):
        args = either_sign(rng, (len(X), len(b)), high=2), X, W, b
        got, expected = student.tanh_layer_backward(*args), reference.tanh_layer_backward(*args)
        assert_parts(got, expected, ("dX", "dW", "db"), *judged)


@pytest.mark.exercise("tanh_layer_backward", points=1)
def test_layer_input_gradient(student, reference, rng):
    """Gives dX, the gradient in the layer's input."""
    assert_layer_backward(student, reference, rng, "dX")


@pytest.mark.exercise("tanh_layer_backward", points=1)
def test_layer_parameter_gradients(student, reference, rng):
    """Gives dW and db, the gradients in the layer's parameters."""
    assert_layer_backward(student, reference, rng, "dW", "db")


def assert_reconstruction(student, reference, rng, name):
    cases = [(rng.normal(0.5, 2, size=shape), rng.normal(size=shape)) for shape in BATCH_SHAPES]
    # The rows are rebuilt exactly, nearly and very badly.
    X = rng.normal(size=(3, 3))
    cases.append((X, X + either_sign(rng, (3, 3)) * [[0], [1e-3], [500]]))
    for args in cases:
        assert_parts(student.reconstruction_loss(*args), reference.reconstruction_loss(*args), ("loss", "dX_hat"), name)


@pytest.mark.exercise("reconstruction_loss", points=1)
def test_reconstruction_loss(student, reference, rng):
    """Gives half the squared error, summed over the features and averaged over the rows."""
    assert_reconstruction(student, reference, rng, "loss")


@pytest.mark.exercise("reconstruction_loss", points=1)
def test_reconstruction_gradient(student, reference, rng):
    """Gives dX_hat, the gradient of that mean in the reconstruction."""
    assert_reconstruction(student, reference, rng, "dX_hat")


def autoencoder_results(student, reference, rng):
    for N, D, K in LAYER_SIZES:
        X, W1, b1 = layer(rng, N, D, K)
        args = W1, b1, either_sign(rng, (K, D), high=1.5), either_sign(rng, D), X
        yield parts(student.autoencoder_gradients(*args), ("loss", "gradients")), reference.autoencoder_gradients(*args)


@pytest.mark.exercise("autoencoder_gradients", points=1)
def test_autoencoder_loss(student, reference, rng):
    """Gives the loss of a tanh encoder followed by a linear decoder."""
    for got, (loss, _) in autoencoder_results(student, reference, rng):
        assert_close(got["loss"], loss, "loss")


@pytest.mark.exercise("autoencoder_gradients", points=1)
def test_decoder_gradients(student, reference, rng):
    """Gives dW2 and db2, the decoder's gradients."""
    for got, (_, grads) in autoencoder_results(student, reference, rng):
        assert_parts(got["gradients"], grads, ("dW1", "db1", "dW2", "db2"), "dW2", "db2")


@pytest.mark.exercise("autoencoder_gradients", points=2)
def test_encoder_gradients(student, reference, rng):
    """Gives dW1 and db1, the encoder's gradients."""
    for got, (_, grads) in autoencoder_results(student, reference, rng):
        assert_parts(got["gradients"], grads, ("dW1", "db1", "dW2", "db2"), "dW1", "db1")


def gaussians(rng, shape):
    """Means, and log-variances of both signs."""
    signs = rng.permutation(np.resize([-1, 1], np.prod(shape))).reshape(shape)
    return either_sign(rng, shape, high=2), signs * rng.uniform(0.3, 2.5, size=shape)


def posteriors(rng):
    for shape in BATCH_SHAPES:
        yield gaussians(rng, shape)
    # The two extremes are in separate calls, since a huge variance would swamp the tiny one's part of a loss.
    for sign in (-1, 1):
        yield either_sign(rng, (2, 3)), sign * rng.uniform(17, 20, size=(2, 3))
    mu, log_var = gaussians(rng, (3, 3))
    mu[0], log_var[:, 0] = 0, 0
    yield mu, log_var


def draws(rng):
    for mu, log_var in posteriors(rng):
        yield mu, log_var, either_sign(rng, mu.shape, high=3)
    yield *gaussians(rng, (1, 3)), np.array([[0, 4.5, -4.5]])


@pytest.mark.exercise("reparameterize", points=1)
def test_reparameterize(student, reference, rng):
    """Stretches and shifts the given noise, for log-variances from -20 to 20."""
    for args in draws(rng):
        assert_close(student.reparameterize(*args), reference.reparameterize(*args))


@pytest.mark.exercise("reparameterize_backward", points=2)
def test_reparameterize_backward(student, reference, rng):
    """Gives dmu and dlog_var for any upstream gradient, and for log-variances from -20 to 20."""
    names = "dmu", "dlog_var"
    for args in draws(rng):
        assert_parts(student.reparameterize_backward(*args), reference.reparameterize_backward(*args), names, *names)


def assert_kl(student, reference, rng, name):
    for args in posteriors(rng):
        got, expected = student.kl_to_standard_normal(*args), reference.kl_to_standard_normal(*args)
        assert_parts(got, expected, ("loss", "dmu", "dlog_var"), name)


@pytest.mark.exercise("kl_to_standard_normal", points=2)
def test_kl_loss(student, reference, rng):
    """Gives the divergence, summed over the code and averaged over the rows, for log-variances from -20 to 20."""
    assert_kl(student, reference, rng, "loss")


@pytest.mark.exercise("kl_to_standard_normal", points=1)
def test_kl_mean_gradient(student, reference, rng):
    """Gives dmu, the gradient of the loss in each mean."""
    assert_kl(student, reference, rng, "dmu")


@pytest.mark.exercise("kl_to_standard_normal", points=1)
def test_kl_variance_gradient(student, reference, rng):
    """Gives dlog_var, the gradient of the loss in each log-variance."""
    assert_kl(student, reference, rng, "dlog_var")


def with_scores(rng, scores, temperature, size=3):
    """Random vectors whose scores at this temperature are as given, the positive's first."""
    anchor, candidates = either_sign(rng, size) * rng.uniform(1.5, 2), rng.normal(size=(len(scores), size))
    candidates += np.outer(np.multiply(scores, temperature) - candidates @ anchor, anchor) / (anchor @ anchor)
    return anchor, candidates[0], candidates[1:]


def ordinary(rng, temperature):
    """Scores small enough for the formula as it is written, so that stability earns only its own points."""
    for count, size in ((5, 3), (1, 4), (3, 1), (4, 4)):
        yield with_scores(rng, either_sign(rng, count + 1, high=2), temperature, size)
    anchor, positive, negatives = with_scores(rng, either_sign(rng, 3, high=2), temperature)
    yield anchor, positive, np.vstack([negatives, positive, negatives[0]])
    yield np.zeros_like(anchor), positive, negatives


def assert_default_temperature(answer, right, rng):
    for args in ordinary(rng, 1.0):
        assert_close(answer(*args), right(*args))


def assert_other_temperatures(answer, right, rng):
    for temperature in (rng.uniform(0.2, 0.6), rng.uniform(1.6, 3)):
        for args in ordinary(rng, temperature):
            got, expected = answer(*args, temperature=temperature), right(*args, temperature)
            assert_close(got, expected, f"at temperature {temperature:.2f}")


def assert_extremes(answer, right, rng, cases):
    """Each case is reached by long vectors at the default temperature, and by short ones at a low temperature."""
    for temperature in (1.0, rng.uniform(0.002, 0.005)):
        for what, levels in cases.items():
            args = *with_scores(rng, levels + rng.uniform(-1, 1, size=len(levels)), temperature), temperature
            assert_close(answer(*args), right(*args), f"{what}, at temperature {temperature:.2g}", atol=1e-7)


CLOSE_TOGETHER = {"with every score near 4000": [4000] * 5, "with every score near -4000": [-4000] * 5}
FAR_APART = {
    "with the positive 50 behind": [-20, 30, 30, 0, 5],
    "with the positive 715 behind": [-315, 400, 0, 400, -100],
    "with the positive 9000 behind": [-4500, 0, 4500, 4500, -3000],
    "with the positive far ahead": [3000, 0, -2000, 1000, 50],
    "with one negative level with the positive": [2000, -4000, 2000, 0, 900],
}


@pytest.mark.exercise("info_nce", points=2)
def test_info_nce_values(student, reference, rng):
    """Gives the loss at the default temperature, for one negative or many, and for equal candidates."""
    assert_default_temperature(student.info_nce, reference.info_nce, rng)


@pytest.mark.exercise("info_nce", points=1)
def test_info_nce_temperature(student, reference, rng):
    """Gives the loss at temperatures below and above 1."""
    assert_other_temperatures(student.info_nce, reference.info_nce, rng)


@pytest.mark.exercise("info_nce", points=1)
def test_info_nce_large_scores(student, reference, rng):
    """Stays accurate when the scores are all very large, or all very negative."""
    assert_extremes(student.info_nce, reference.info_nce, rng, CLOSE_TOGETHER)


@pytest.mark.exercise("info_nce", points=1)
def test_info_nce_distant_scores(student, reference, rng):
    """Stays accurate when the positive's score is far from those of the negatives."""
    assert_extremes(student.info_nce, reference.info_nce, rng, FAR_APART)


@pytest.mark.exercise("info_nce_gradient", points=2)
def test_gradient_values(student, reference, rng):
    """Gives the gradient at the default temperature, for one negative or many, and for equal candidates."""
    assert_default_temperature(student.info_nce_gradient, reference.info_nce_gradient, rng)


@pytest.mark.exercise("info_nce_gradient", points=1)
def test_gradient_temperature(student, reference, rng):
    """Gives the gradient at temperatures below and above 1."""
    assert_other_temperatures(student.info_nce_gradient, reference.info_nce_gradient, rng)


@pytest.mark.exercise("info_nce_gradient", points=1)
def test_gradient_extreme_scores(student, reference, rng):
    """Stays accurate for scores in the thousands, of either sign, close together or far apart."""
    assert_extremes(student.info_nce_gradient, reference.info_nce_gradient, rng, CLOSE_TOGETHER | FAR_APART)

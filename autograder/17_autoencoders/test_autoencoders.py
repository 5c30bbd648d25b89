import numpy as np
import pytest

from chalkgrad.checks import assert_close, choice, formula

BUILDS_ON = {
    "tanh_layer_backward": ["tanh_layer"],
    "autoencoder_gradients": ["tanh_layer", "tanh_layer_backward", "reconstruction_loss"],
    "reparameterize_backward": [],
    "kl_to_standard_normal": [],
    "info_nce_gradient": [],
}

# (N, D, K)
LAYER_SIZES, THIN_LAYERS = ((6, 4, 3), (3, 2, 5)), ((1, 3, 5), (4, 2, 1), (3, 1, 2))
BATCH_SHAPES, THIN_BATCHES = ((5, 3), (2, 4)), ((1, 4), (6, 1))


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
    """Judges every part unless some are named."""
    got, expected = parts(got, names), parts(expected, names)
    for name in judged or names:
        assert_close(got[name], expected[name], name)


def layer(rng, N, D, K):
    return rng.normal(size=(N, D)), either_sign(rng, (D, K), high=0.7), either_sign(rng, K)


def layers(rng, sizes=LAYER_SIZES):
    return [layer(rng, *each) for each in sizes]


def saturated_layer(rng):
    """One row of A is exactly 0, and the others run from tiny to saturated on both sides."""
    X = np.outer([0, 1e-4, 6, -6, 990, -990], [0.25, 0.75])
    return X, rng.uniform(0.8, 1, size=(2, 3)) * [1, -1, 0.3], np.zeros(3)


def assert_layer(student, reference, cases):
    for args in cases:
        assert_close(student.tanh_layer(*args), reference.tanh_layer(*args))


@pytest.mark.exercise("tanh_layer", points=0.5)
def test_layer(student, reference, rng):
    """Gives the layer's output, of shape (N, K)."""
    assert_layer(student, reference, layers(rng))


@pytest.mark.exercise("tanh_layer", points=0.25)
def test_thin_layer(student, reference, rng):
    """Keeps both axes when a size is 1."""
    assert_layer(student, reference, layers(rng, THIN_LAYERS))


@pytest.mark.exercise("tanh_layer", points=0.25)
def test_saturated_layer(student, reference, rng):
    """Is right for entries of A from -1000 to 1000."""
    assert_layer(student, reference, [saturated_layer(rng)])


def assert_layer_backward(student, reference, rng, cases, *judged):
    names = "dX", "dW", "db"
    for X, W, b in cases:
        args = either_sign(rng, (len(X), len(b)), high=2), X, W, b
        assert_parts(student.tanh_layer_backward(*args), reference.tanh_layer_backward(*args), names, *judged)


@pytest.mark.exercise("tanh_layer_backward", points=0.75)
def test_layer_input_gradient(student, reference, rng):
    """Gives dX, the gradient in the layer's input."""
    assert_layer_backward(student, reference, rng, layers(rng), "dX")


@pytest.mark.exercise("tanh_layer_backward", points=0.75)
def test_layer_parameter_gradients(student, reference, rng):
    """Gives dW and db, the gradients in the layer's parameters."""
    assert_layer_backward(student, reference, rng, layers(rng), "dW", "db")


@pytest.mark.exercise("tanh_layer_backward", points=0.25)
def test_thin_layer_gradients(student, reference, rng):
    """Gives all three gradients when a size is 1."""
    assert_layer_backward(student, reference, rng, layers(rng, THIN_LAYERS))


@pytest.mark.exercise("tanh_layer_backward", points=0.25)
def test_saturated_layer_gradients(student, reference, rng):
    """Gives all three gradients for entries of A from -1000 to 1000."""
    assert_layer_backward(student, reference, rng, [saturated_layer(rng)])


def reconstructions(rng, shapes=BATCH_SHAPES):
    return [(rng.normal(0.5, 2, size=shape), rng.normal(size=shape)) for shape in shapes]


def assert_reconstruction(student, reference, cases, *judged):
    for args in cases:
        got, expected = student.reconstruction_loss(*args), reference.reconstruction_loss(*args)
        assert_parts(got, expected, ("loss", "dX_hat"), *judged)


@pytest.mark.exercise("reconstruction_loss", points=0.75)
def test_reconstruction_loss(student, reference, rng):
    """Gives half the squared error, summed over the features and averaged over the rows."""
    assert_reconstruction(student, reference, reconstructions(rng), "loss")


@pytest.mark.exercise("reconstruction_loss", points=0.75)
def test_reconstruction_gradient(student, reference, rng):
    """Gives dX_hat, the gradient of that mean in the reconstruction."""
    assert_reconstruction(student, reference, reconstructions(rng), "dX_hat")


@pytest.mark.exercise("reconstruction_loss", points=0.25)
def test_thin_reconstruction(student, reference, rng):
    """Is right for one row, and for one feature."""
    assert_reconstruction(student, reference, reconstructions(rng, THIN_BATCHES))


@pytest.mark.exercise("reconstruction_loss", points=0.25)
def test_exact_and_bad_reconstruction(student, reference, rng):
    """Is right when rows are rebuilt exactly, nearly and very badly."""
    X = rng.normal(size=(3, 4))
    assert_reconstruction(student, reference, [(X, X + either_sign(rng, (3, 4)) * [[0], [1e-3], [500]])])


def autoencoder_results(student, reference, rng, sizes=LAYER_SIZES):
    for N, D, K in sizes:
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


@pytest.mark.exercise("autoencoder_gradients", points=1.5)
def test_encoder_gradients(student, reference, rng):
    """Gives dW1 and db1, the encoder's gradients."""
    for got, (_, grads) in autoencoder_results(student, reference, rng):
        assert_parts(got["gradients"], grads, ("dW1", "db1", "dW2", "db2"), "dW1", "db1")


@pytest.mark.exercise("autoencoder_gradients", points=0.5)
def test_thin_autoencoder(student, reference, rng):
    """Gives the loss and all four gradients when a size is 1."""
    for got, (loss, grads) in autoencoder_results(student, reference, rng, THIN_LAYERS):
        assert_close(got["loss"], loss, "loss")
        assert_parts(got["gradients"], grads, ("dW1", "db1", "dW2", "db2"))


def gaussians(rng, shape):
    """Means, and log-variances of both signs."""
    signs = rng.permutation(np.resize([-1, 1], np.prod(shape))).reshape(shape)
    return either_sign(rng, shape, high=2), signs * rng.uniform(0.3, 2.5, size=shape)


def posteriors(rng, shapes=BATCH_SHAPES):
    return [gaussians(rng, shape) for shape in shapes]


def extreme_posteriors(rng):
    # The two extremes are in separate calls, since a huge variance would swamp the tiny one's part of a loss.
    for sign in (-1, 1):
        yield either_sign(rng, (2, 3)), sign * rng.uniform(17, 20, size=(2, 3))
    mu, log_var = gaussians(rng, (4, 3))
    mu[0], log_var[:, 0] = 0, 0
    yield mu, log_var


def with_noise(rng, mu, log_var):
    """The noise is 0 in a row whose means are, so that zeros stay in one check."""
    return mu, log_var, either_sign(rng, mu.shape, high=4.5) * mu.any(axis=1, keepdims=True)


def assert_samples(student, reference, rng, cases):
    for args in (with_noise(rng, *case) for case in cases):
        assert_close(student.reparameterize(*args), reference.reparameterize(*args))


def assert_clear_samples(student, reference, rng, cases):
    """No sample is near 0, where a small constant would show as it does at the extremes."""
    for mu, log_var, noise in (with_noise(rng, *case) for case in cases):
        args = mu + (np.abs(reference.reparameterize(mu, log_var, noise)) < 0.2), log_var, noise
        assert_close(student.reparameterize(*args), reference.reparameterize(*args))


@pytest.mark.exercise("reparameterize", points=0.5)
def test_reparameterize(student, reference, rng):
    """Stretches and shifts the given noise."""
    assert_clear_samples(student, reference, rng, posteriors(rng))


@pytest.mark.exercise("reparameterize", points=0.25)
def test_reparameterize_with_a_size_of_one(student, reference, rng):
    """Is right for one row, and for a code of length 1."""
    assert_clear_samples(student, reference, rng, posteriors(rng, THIN_BATCHES))


@pytest.mark.exercise("reparameterize", points=0.25)
def test_reparameterize_at_the_extremes(student, reference, rng):
    """Is right for log-variances near -20 and 20, and for entries of 0."""
    assert_samples(student, reference, rng, extreme_posteriors(rng))


def assert_sample_gradients(student, reference, rng, cases, *judged):
    for args in (with_noise(rng, *case) for case in cases):
        got, expected = student.reparameterize_backward(*args), reference.reparameterize_backward(*args)
        assert_parts(got, expected, ("dmu", "dlog_var"), *judged)


@pytest.mark.exercise("reparameterize_backward", points=0.25)
def test_reparameterize_mean_gradient(student, reference, rng):
    """Gives dmu for any upstream gradient."""
    assert_sample_gradients(student, reference, rng, posteriors(rng), "dmu")


@pytest.mark.exercise("reparameterize_backward", points=1.25)
def test_reparameterize_variance_gradient(student, reference, rng):
    """Gives dlog_var for any upstream gradient."""
    assert_sample_gradients(student, reference, rng, posteriors(rng), "dlog_var")


@pytest.mark.exercise("reparameterize_backward", points=0.25)
def test_reparameterize_backward_with_a_size_of_one(student, reference, rng):
    """Is right for one row, and for a code of length 1."""
    assert_sample_gradients(student, reference, rng, posteriors(rng, THIN_BATCHES))


@pytest.mark.exercise("reparameterize_backward", points=0.25)
def test_reparameterize_backward_at_the_extremes(student, reference, rng):
    """Is right for log-variances near -20 and 20, and for entries of 0."""
    assert_sample_gradients(student, reference, rng, extreme_posteriors(rng))


def assert_kl(student, reference, cases, *judged):
    for args in cases:
        got, expected = student.kl_to_standard_normal(*args), reference.kl_to_standard_normal(*args)
        assert_parts(got, expected, ("loss", "dmu", "dlog_var"), *judged)


@pytest.mark.exercise("kl_to_standard_normal", points=1.5)
def test_kl_loss(student, reference, rng):
    """Gives the divergence, summed over the code and averaged over the rows."""
    assert_kl(student, reference, posteriors(rng), "loss")


@pytest.mark.exercise("kl_to_standard_normal", points=0.75)
def test_kl_mean_gradient(student, reference, rng):
    """Gives dmu, the gradient of the loss in each mean."""
    assert_kl(student, reference, posteriors(rng), "dmu")


@pytest.mark.exercise("kl_to_standard_normal", points=1)
def test_kl_variance_gradient(student, reference, rng):
    """Gives dlog_var, the gradient of the loss in each log-variance."""
    assert_kl(student, reference, posteriors(rng), "dlog_var")


@pytest.mark.exercise("kl_to_standard_normal", points=0.25)
def test_kl_with_a_size_of_one(student, reference, rng):
    """Is right for one row, and for a code of length 1."""
    assert_kl(student, reference, posteriors(rng, THIN_BATCHES))


@pytest.mark.exercise("kl_to_standard_normal", points=0.5)
def test_kl_at_the_extremes(student, reference, rng):
    """Is right for log-variances near -20 and 20, and for entries of 0."""
    assert_kl(student, reference, extreme_posteriors(rng))


def with_scores(rng, scores, temperature, size=3):
    """Random vectors whose scores at this temperature are as given, the positive's first."""
    anchor, candidates = either_sign(rng, size) * rng.uniform(1.5, 2), rng.normal(size=(len(scores), size))
    candidates += np.outer(np.multiply(scores, temperature) - candidates @ anchor, anchor) / (anchor @ anchor)
    return anchor, candidates[0], candidates[1:]


def ordinary(rng, temperature, sizes=((5, 3), (2, 4), (4, 4))):
    """Scores small enough for the formula as it is written, so that stability earns only its own points."""
    return [with_scores(rng, either_sign(rng, M + 1, high=2), temperature, K) for M, K in sizes]


def equal_scores(rng):
    anchor, positive, negatives = with_scores(rng, either_sign(rng, 3, high=2), 1.0)
    return (anchor, positive, np.vstack([negatives, positive, negatives[0]])), (0 * anchor, positive, negatives)


def assert_default_temperature(answer, right, cases):
    for args in cases:
        assert_close(answer(*args), right(*args))


def assert_other_temperatures(answer, right, rng):
    for temperature in (rng.uniform(0.2, 0.6), rng.uniform(1.6, 3)):
        for args in ordinary(rng, temperature):
            got, expected = answer(*args, temperature=temperature), right(*args, temperature)
            assert_close(got, expected, f"at temperature {temperature:.2f}")


def assert_extremes(answer, right, rng):
    """Each case is reached by long vectors at the default temperature, and by short ones at a low temperature."""
    for temperature in (1.0, rng.uniform(0.002, 0.005)):
        for what, levels in EXTREME_SCORES.items():
            args = *with_scores(rng, levels + rng.uniform(-1, 1, size=len(levels)), temperature), temperature
            assert_close(answer(*args), right(*args), f"{what}, at temperature {temperature:.2g}", atol=1e-7)


EXTREME_SCORES = {
    "with every score near 4000": [4000] * 5,
    "with every score near -4000": [-4000] * 5,
    "with the positive 50 behind": [-20, 30, 30, 0, 5],
    "with the positive 715 behind": [-315, 400, 0, 400, -100],
    "with the positive 9000 behind": [-4500, 0, 4500, 4500, -3000],
    "with the positive far ahead": [3000, 0, -2000, 1000, 50],
    "with one negative level with the positive": [2000, -4000, 2000, 0, 900],
}


@pytest.mark.exercise("info_nce", points=2.5)
def test_info_nce_values(student, reference, rng):
    """Gives the loss at the default temperature."""
    assert_default_temperature(student.info_nce, reference.info_nce, ordinary(rng, 1.0))


@pytest.mark.exercise("info_nce", points=1)
def test_info_nce_temperature(student, reference, rng):
    """Gives the loss at temperatures below and above 1."""
    assert_other_temperatures(student.info_nce, reference.info_nce, rng)


@pytest.mark.exercise("info_nce", points=0.25)
def test_info_nce_with_a_size_of_one(student, reference, rng):
    """Is right for one negative, and for codes of length 1."""
    assert_default_temperature(student.info_nce, reference.info_nce, ordinary(rng, 1.0, [(1, 4), (3, 1)]))


@pytest.mark.exercise("info_nce", points=0.25)
def test_info_nce_with_equal_scores(student, reference, rng):
    """Is right for equal candidates, and for an anchor of 0."""
    assert_default_temperature(student.info_nce, reference.info_nce, equal_scores(rng))


@pytest.mark.exercise("info_nce", points=1)
def test_info_nce_extreme_scores(student, reference, rng):
    """Stays accurate for scores in the thousands, of either sign, close together or far apart."""
    assert_extremes(student.info_nce, reference.info_nce, rng)


@pytest.mark.exercise("info_nce_gradient", points=1.5)
def test_gradient_values(student, reference, rng):
    """Gives the gradient at the default temperature."""
    assert_default_temperature(student.info_nce_gradient, reference.info_nce_gradient, ordinary(rng, 1.0))


@pytest.mark.exercise("info_nce_gradient", points=1)
def test_gradient_temperature(student, reference, rng):
    """Gives the gradient at temperatures below and above 1."""
    assert_other_temperatures(student.info_nce_gradient, reference.info_nce_gradient, rng)


@pytest.mark.exercise("info_nce_gradient", points=0.25)
def test_gradient_with_a_size_of_one(student, reference, rng):
    """Is right for one negative, and for codes of length 1."""
    assert_default_temperature(
        student.info_nce_gradient, reference.info_nce_gradient, ordinary(rng, 1.0, [(1, 4), (3, 1)])
    )


@pytest.mark.exercise("info_nce_gradient", points=0.25)
def test_gradient_with_equal_scores(student, reference, rng):
    """Is right for equal candidates, and for an anchor of 0."""
    assert_default_temperature(student.info_nce_gradient, reference.info_nce_gradient, equal_scores(rng))


@pytest.mark.exercise("info_nce_gradient", points=1)
def test_gradient_extreme_scores(student, reference, rng):
    """Stays accurate for scores in the thousands, of either sign, close together or far apart."""
    assert_extremes(student.info_nce_gradient, reference.info_nce_gradient, rng)


test_which_is_meta_learning = choice(
    "which_is_meta_learning",
    points=1,
    A="That is multitask learning. Nothing in its loss asks how well a head does after only a few examples.",
    B="That is transfer learning: one source task, whose training takes no account of the adapting that follows.",
    D="A head can fit its own few examples and be useless on others. That loss rewards memorising, and not learning.",
    E="A head for one alphabet's letters is never asked about another's. Judge it on the task that it was fitted for.",
)
test_best_code_variance = formula("best_code_variance", points=2, w=(-3, 3), beta=(0.1, 2))
test_least_info_nce = formula("least_info_nce", points=1, num_negatives=range(2, 60), temperature=(0.4, 2))

import numpy as np
import pytest

from chalkgrad.checks import assert_close, formula, value

BUILDS_ON = {
    "linear_backward": [],
    "regression_gradients": ["linear_forward", "linear_backward", "tanh_backward", "gaussian_nll"],
    "mlp_forward": ["linear_forward"],
    "mlp_gradients": ["linear_forward", "linear_backward", "relu_backward", "softmax_cross_entropy", "mlp_forward"],
}

# (N, D, M). In the square case a missing transpose gives wrong numbers, where the others give an error.
LAYER_SIZES = [(3, 3, 3), (5, 4, 3)]
SIZES_OF_ONE = [(1, 2, 4), (4, 1, 2), (2, 3, 1)]


def parts(result, names):
    """A returned tuple by name, so that each part can earn its own points."""
    is_sequence = isinstance(result, (tuple, list)) and len(result) == len(names)
    assert is_sequence, f"expected the {len(names)} parts ({', '.join(names)})"
    return dict(zip(names, result))


def assert_part(got, expected, names, name, where=""):
    assert_close(parts(got, names)[name], parts(expected, names)[name], name + where)


def either_sign(rng, shape, low=0.2, high=2.0):
    """Half of the entries are negative, and none is near 0."""
    signs = rng.permutation(np.resize([-1, 1], np.prod(shape))).reshape(shape)
    return signs * rng.uniform(low, high, size=shape)


def assert_linear_forward(student, reference, rng, sizes):
    for N, D, M in sizes:
        args = rng.normal(size=(N, D)), rng.normal(size=(D, M)), either_sign(rng, M)
        assert_close(student.linear_forward(*args), reference.linear_forward(*args))


@pytest.mark.exercise("linear_forward", points=0.75)
def test_linear_forward(student, reference, rng):
    """Gives the (N, M) output of a linear layer."""
    assert_linear_forward(student, reference, rng, LAYER_SIZES)


@pytest.mark.exercise("linear_forward", points=0.25)
def test_linear_forward_sizes_of_one(student, reference, rng):
    """Keeps both axes for one example, one feature or one unit."""
    assert_linear_forward(student, reference, rng, SIZES_OF_ONE)


def assert_linear_backward(student, reference, rng, name):
    for N, D, M in LAYER_SIZES:
        args = rng.normal(size=(N, M)), rng.normal(size=(N, D)), rng.normal(size=(D, M))
        assert_part(student.linear_backward(*args), reference.linear_backward(*args), ("dX", "dW", "db"), name)


@pytest.mark.exercise("linear_backward", points=1)
def test_linear_input_gradient(student, reference, rng):
    """Gives dX, of shape (N, D)."""
    assert_linear_backward(student, reference, rng, "dX")


@pytest.mark.exercise("linear_backward", points=1)
def test_linear_weight_gradient(student, reference, rng):
    """Gives dW, of shape (D, M)."""
    assert_linear_backward(student, reference, rng, "dW")


@pytest.mark.exercise("linear_backward", points=0.75)
def test_linear_bias_gradient(student, reference, rng):
    """Gives db, of shape (M,)."""
    assert_linear_backward(student, reference, rng, "db")


@pytest.mark.exercise("linear_backward", points=0.25)
def test_linear_backward_sizes_of_one(student, reference, rng):
    """Keeps every axis for one example, one feature or one unit."""
    for N, D, M in SIZES_OF_ONE:
        args = rng.normal(size=(N, M)), rng.normal(size=(N, D)), rng.normal(size=(D, M))
        assert_close(student.linear_backward(*args), reference.linear_backward(*args))


@pytest.mark.exercise("relu_backward", points=1.25)
def test_relu_away_from_zero(student, reference, rng):
    """Passes gradients of either sign through active units, and none through the others."""
    args = either_sign(rng, (4, 7)), either_sign(rng, (4, 7))
    assert_close(student.relu_backward(*args), reference.relu_backward(*args))


@pytest.mark.exercise("relu_backward", points=0.5)
def test_relu_at_zero(student, reference, rng):
    """Uses the slope 0 at exactly 0, and the slope 1 just above it."""
    args = either_sign(rng, (2, 3)), rng.permutation([0, 0, 1e-14, -1e-14, 1.5, -0.5]).reshape(2, 3)
    assert_close(student.relu_backward(*args), reference.relu_backward(*args))


@pytest.mark.exercise("relu_backward", points=0.25)
def test_relu_sizes_of_one(student, reference, rng):
    """Keeps both axes for one example or one unit."""
    for shape in ((1, 4), (6, 1)):
        args = either_sign(rng, shape), either_sign(rng, shape)
        assert_close(student.relu_backward(*args), reference.relu_backward(*args))


@pytest.mark.exercise("tanh_backward", points=1.25)
def test_tanh_values(student, reference, rng):
    """Gives dA from the upstream gradient and the pre-activation."""
    args = either_sign(rng, (4, 7)), either_sign(rng, (4, 7), high=4)
    assert_close(student.tanh_backward(*args), reference.tanh_backward(*args))


@pytest.mark.exercise("tanh_backward", points=0.5)
def test_tanh_saturated(student, reference, rng):
    """Is right at -1000 and 1000, with ordinary values beside them."""
    args = either_sign(rng, (2, 4)), rng.permutation([1000, -1000, 400, -30, 0, *either_sign(rng, 3)]).reshape(2, 4)
    assert_close(student.tanh_backward(*args), reference.tanh_backward(*args))


@pytest.mark.exercise("tanh_backward", points=0.25)
def test_tanh_sizes_of_one(student, reference, rng):
    """Keeps both axes for one example or one unit."""
    for shape in ((1, 4), (6, 1)):
        args = either_sign(rng, shape), either_sign(rng, shape)
        assert_close(student.tanh_backward(*args), reference.tanh_backward(*args))


def assert_cross_entropy(student, reference, rng, cases, *names):
    for y, classes in cases:
        args = rng.normal(size=(len(y), classes)), rng.permutation(y)
        got, expected = student.softmax_cross_entropy(*args), reference.softmax_cross_entropy(*args)
        for name in names:
            assert_part(got, expected, ("loss", "dlogits"), name, f" with K = {classes}")


EVERY_CLASS = ([0, 2, 1, 2, 2, 0, 3], 4), ([1, 0, 1, 1], 2), ([1, 2, 0], 3)


@pytest.mark.exercise("softmax_cross_entropy", points=0.75)
def test_cross_entropy_loss(student, reference, rng):
    """Gives the mean cross-entropy."""
    assert_cross_entropy(student, reference, rng, EVERY_CLASS, "loss")


@pytest.mark.exercise("softmax_cross_entropy", points=2)
def test_cross_entropy_gradient(student, reference, rng):
    """Gives the gradient of the mean loss."""
    assert_cross_entropy(student, reference, rng, EVERY_CLASS, "dlogits")


@pytest.mark.exercise("softmax_cross_entropy", points=0.25)
def test_cross_entropy_absent_classes(student, reference, rng):
    """Is right when some classes do not occur, as for a single example."""
    assert_cross_entropy(student, reference, rng, [([2, 0, 2], 5), ([1], 3)], "loss", "dlogits")


@pytest.mark.exercise("softmax_cross_entropy", points=0.25)
def test_cross_entropy_one_class(student, reference, rng):
    """Is right for the fewest classes: one, and two."""
    # Everything is 0 for one class, so two keep an answer of zeros from passing.
    assert_cross_entropy(student, reference, rng, [([0, 0], 1), ([0, 1, 1], 2)], "loss", "dlogits")


@pytest.mark.exercise("softmax_cross_entropy", points=0.75)
def test_cross_entropy_extremes(student, reference, rng):
    """Is right for logits near -1000 and 1000, in different rows and in the same row."""
    far_rows = np.array([[995.0], [-995.0], [0.0], [500.0]]) + np.zeros(3)
    wide_rows = np.array([[995.0, -995.0, 0.0], [0.0, 50.0, 0.0], [-995.0, 995.0, 995.0], [0.0, 0.0, 995.0]])
    for centres in (far_rows, wide_rows):
        args = centres + rng.uniform(-2, 2, size=(4, 3)), np.array([1, 0, 2, 2])
        assert_close(student.softmax_cross_entropy(*args), reference.softmax_cross_entropy(*args))


def predictions(rng, log_var):
    """(mu, log_var, t), with each target between 1.2 and 3 deviations from its mean."""
    mu = rng.normal(size=len(log_var))
    return mu, log_var, mu + np.exp(log_var / 2) * either_sign(rng, len(log_var), 1.2, 3)


def assert_gaussian(student, reference, rng, name):
    wide = predictions(rng, either_sign(rng, 7))
    # For narrow, accurate predictions the loss is negative and dlog_var is positive.
    mu = rng.normal(size=4)
    narrow = mu, rng.uniform(-3, -2.5, size=4), mu + either_sign(rng, 4, 0.03, 0.1)
    for args in (wide, narrow):
        assert_part(student.gaussian_nll(*args), reference.gaussian_nll(*args), ("loss", "dmu", "dlog_var"), name)


@pytest.mark.exercise("gaussian_nll", points=1)
def test_gaussian_loss(student, reference, rng):
    """Gives the mean negative log-likelihood, constant included."""
    assert_gaussian(student, reference, rng, "loss")


@pytest.mark.exercise("gaussian_nll", points=1)
def test_gaussian_mean_gradient(student, reference, rng):
    """Gives dmu, the gradient of the mean loss in each predicted mean."""
    assert_gaussian(student, reference, rng, "dmu")


@pytest.mark.exercise("gaussian_nll", points=1)
def test_gaussian_variance_gradient(student, reference, rng):
    """Gives dlog_var, the gradient of the mean loss in each predicted log-variance."""
    assert_gaussian(student, reference, rng, "dlog_var")


@pytest.mark.exercise("gaussian_nll", points=0.25)
def test_gaussian_extreme_variances(student, reference, rng):
    """Is right for log-variances near -20 and 20."""
    args = predictions(rng, np.array([-19.0, 19.0, -8.0, 0.0]) + rng.uniform(-1, 1, size=4))
    assert_close(student.gaussian_nll(*args), reference.gaussian_nll(*args))


@pytest.mark.exercise("gaussian_nll", points=0.5)
def test_gaussian_extreme_errors(student, reference, rng):
    """Is right for a target that equals its mean, and for one very far from it."""
    mu, log_var, t = predictions(rng, either_sign(rng, 4, high=1))
    args = mu, log_var, np.array([mu[0], t[1], t[2], t[3] + 100])
    assert_close(student.gaussian_nll(*args), reference.gaussian_nll(*args))


@pytest.mark.exercise("gaussian_nll", points=0.25)
def test_gaussian_of_one_example(student, reference, rng):
    """Gives gradients of shape (1,) for one example."""
    args = predictions(rng, either_sign(rng, 1))
    assert_close(student.gaussian_nll(*args), reference.gaussian_nll(*args))


test_least_gaussian_nll = formula("least_gaussian_nll", points=2, mse=(0.1, 5))

test_first_layer_gradient = value(
    "first_layer_gradient",
    points=1,
    wrong=[
        ([30, 40], "The second unit's pre-activation is negative, so its ReLU passes no gradient back."),
        (
            [15, 0],
            "This is the gradient in the pre-activations, and so in the biases. A weight is multiplied by the input.",
        ),
        ([10, 0], "The gradient reaches a hidden unit through its output weight, which multiplies it."),
        ([60, 0], "This is twice too large. The loss has a half, and an active ReLU's slope is 1 whatever its output."),
    ],
)


def assert_layers(got, expected, judged=("loss", "dW", "db"), layers=None):
    """Compares the loss and then the layers, last first, so that the message names where a fault enters."""
    got, (loss, grads) = parts(got, ("loss", "grads")), expected
    depth = len(grads)
    if "loss" in judged:
        assert_close(got["loss"], loss, f"at depth {depth}, the loss")
    is_laid_out = isinstance(got["grads"], (tuple, list)) and len(got["grads"]) == depth
    assert is_laid_out, f"at depth {depth}, expected grads to be a list with one pair (dW, db) for each layer"
    for layer in layers or reversed(range(depth)):
        for name, right in zip(("dW", "db"), grads[layer]):
            if name in judged:
                part = parts(got["grads"][layer], ("dW", "db"))[name]
                assert_close(part, right, f"{name} of layer {layer + 1} of {depth}")


def assert_regression(student, reference, rng, judged, layers=None, sizes=((6, 4, 3), (2, 2, 2))):
    for N, D, M in sizes:
        params = [(either_sign(rng, (m, n), high=0.8), either_sign(rng, n, high=0.8)) for m, n in ((D, M), (M, 2))]
        args = params, rng.normal(size=(N, D)), rng.normal(size=N)
        assert_layers(student.regression_gradients(*args), reference.regression_gradients(*args), judged, layers)


@pytest.mark.exercise("regression_gradients", points=0.25)
def test_regression_loss(student, reference, rng):
    """Gives the loss."""
    assert_regression(student, reference, rng, ["loss"])


@pytest.mark.exercise("regression_gradients", points=0.5)
def test_regression_output_layer(student, reference, rng):
    """Gives the gradients of the output layer."""
    assert_regression(student, reference, rng, ["dW", "db"], layers=[1])


@pytest.mark.exercise("regression_gradients", points=1)
def test_regression_hidden_layer(student, reference, rng):
    """Gives the gradients of the hidden layer."""
    assert_regression(student, reference, rng, ["dW", "db"], layers=[0])


@pytest.mark.exercise("regression_gradients", points=0.25)
def test_regression_sizes_of_one(student, reference, rng):
    """Is right for one example, and for one feature and one hidden unit."""
    assert_regression(student, reference, rng, ["loss", "dW", "db"], sizes=((1, 3, 5), (4, 1, 1)))


def network(rng, sizes, rows=7):
    """(params, X, y) in which every unit is on for some rows and off for others, so that no layer is dead or linear."""
    X = H = either_sign(rng, (rows, sizes[0]))
    params = []
    for m, n in zip(sizes, sizes[1:]):
        W = either_sign(rng, (m, n))
        W /= (H @ W).std(axis=0)
        b = either_sign(rng, n, 0.1, 0.3) - (H @ W).mean(axis=0)
        params.append((W, b))
        H = np.maximum(H @ W + b, 0)
    return params, X, rng.permutation(np.arange(rows) % sizes[-1])


def assert_forward(student, reference, rng, *shapes, rows=7):
    for sizes in shapes:
        params, X, _ = network(rng, sizes)
        got, expected = student.mlp_forward(params, X[:rows]), reference.mlp_forward(params, X[:rows])
        assert_close(got, expected, f"at depth {len(params)}")


@pytest.mark.exercise("mlp_forward", points=0.75)
def test_forward_of_two_layers(student, reference, rng):
    """Gives the logits of a network with two layers."""
    assert_forward(student, reference, rng, (4, 5, 3), (3, 3, 3))


@pytest.mark.exercise("mlp_forward", points=0.25)
def test_forward_of_one_layer(student, reference, rng):
    """Applies no ReLU when there is only one layer."""
    assert_forward(student, reference, rng, (4, 3))


@pytest.mark.exercise("mlp_forward", points=0.25)
def test_forward_sizes_of_one(student, reference, rng):
    """Keeps both axes for one example, and for layers of one unit."""
    assert_forward(student, reference, rng, (1, 4, 1), (3, 1, 2))
    assert_forward(student, reference, rng, (4, 5, 3), rows=1)


@pytest.mark.exercise("mlp_forward", points=0.75)
def test_forward_deep(student, reference, rng):
    """Gives the logits of networks with three layers and more, of equal and of different widths."""
    assert_forward(student, reference, rng, (4, 6, 5, 3), (3, 4, 4, 4, 4, 4, 2), (4, 4, 4, 4))


def assert_gradients(student, reference, params, X, y, judged=("loss", "dW", "db")):
    assert_layers(student.mlp_gradients(params, X, y), reference.mlp_gradients(params, X, y), judged)


@pytest.mark.exercise("mlp_gradients", points=0.5)
def test_gradients_of_one_layer(student, reference, rng):
    """Gives the loss and gradients when there is only one layer."""
    assert_gradients(student, reference, *network(rng, (4, 3)))


@pytest.mark.exercise("mlp_gradients", points=0.25)
def test_loss_of_two_layers(student, reference, rng):
    """Gives the loss of a network with two layers."""
    assert_gradients(student, reference, *network(rng, (4, 5, 3)), ["loss"])


@pytest.mark.exercise("mlp_gradients", points=0.5)
def test_weight_gradients_of_two_layers(student, reference, rng):
    """Gives each dW of a network with two layers."""
    assert_gradients(student, reference, *network(rng, (4, 5, 3)), ["dW"])


@pytest.mark.exercise("mlp_gradients", points=0.25)
def test_bias_gradients_of_two_layers(student, reference, rng):
    """Gives each db of a network with two layers."""
    assert_gradients(student, reference, *network(rng, (4, 5, 3)), ["db"])


@pytest.mark.exercise("mlp_gradients", points=0.25)
def test_gradients_with_absent_classes(student, reference, rng):
    """Is right when some classes do not occur, as for a single example."""
    params, X, y = network(rng, (4, 5, 3))
    assert_gradients(student, reference, params, X, y % 2)
    assert_gradients(student, reference, params, X[:1], np.array([1]))


@pytest.mark.exercise("mlp_gradients", points=0.25)
def test_gradients_sizes_of_one(student, reference, rng):
    """Is right for one feature, and for one hidden unit."""
    for sizes in ((1, 4, 2), (3, 1, 2)):
        assert_gradients(student, reference, *network(rng, sizes))


DEEP = (4, 4, 4, 4), (4, 6, 5, 3), (2, 5, 4, 6, 4, 5, 3)


@pytest.mark.exercise("mlp_gradients", points=0.25)
def test_loss_of_deep_networks(student, reference, rng):
    """Gives the loss of networks with three layers and more, of equal and of different widths."""
    for sizes in DEEP:
        assert_gradients(student, reference, *network(rng, sizes), ["loss"])


@pytest.mark.exercise("mlp_gradients", points=1.25)
def test_weight_gradients_of_deep_networks(student, reference, rng):
    """Gives each dW of networks with three layers and more, of equal and of different widths."""
    for sizes in DEEP:
        assert_gradients(student, reference, *network(rng, sizes), ["dW"])


@pytest.mark.exercise("mlp_gradients", points=0.5)
def test_bias_gradients_of_deep_networks(student, reference, rng):
    """Gives each db of networks with three layers and more, of equal and of different widths."""
    for sizes in DEEP:
        assert_gradients(student, reference, *network(rng, sizes), ["db"])


@pytest.mark.exercise("mlp_gradients", points=0.5)
def test_gradients_at_a_corner(student, reference, rng):
    """Passes no gradient through a unit whose pre-activation is exactly 0."""
    params, X, y = network(rng, (4, 5, 3))
    W, b = params[0]
    W[:, 1], b[1] = 0, 0
    assert_gradients(student, reference, params, X, y)


@pytest.mark.exercise("mlp_gradients", points=0.5)
def test_gradients_with_extreme_logits(student, reference, rng):
    """Is right when the logits are near 1000 and the true class is far behind."""
    params, X, y = network(rng, (4, 5, 3))
    W, b = params[-1]
    assert_gradients(student, reference, [params[0], (W, b + [990, -10, 990])], X, y)


test_relu_weight_variance = formula("relu_weight_variance", points=2, n=range(3, 500))
test_tent_weights = formula("tent_weights", points=2, left=(-3, -1), peak=(-0.5, 0.5), right=(1, 4), height=(1.5, 5))
test_tent_error = formula("tent_error", points=1, n=range(2, 30))

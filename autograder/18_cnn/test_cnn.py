import numpy as np
import pytest

from chalkgrad.checks import assert_close

# Images, filters, and the settings, which are passed by name so that the defaults are tried too.
PLAIN = [((2, 5, 9, 11), (6, 5, 3, 4), {}), ((3, 1, 4, 2), (2, 1, 1, 2), {})]
PADDED = [((2, 4, 6, 7), (5, 4, 3, 2), {"padding": 1}), ((3, 2, 5, 4), (1, 2, 4, 5), {"padding": 2})]
STRIDED = [((2, 4, 10, 13), (5, 4, 3, 2), {"stride": 2}), ((3, 2, 9, 12), (1, 2, 1, 4), {"stride": 3})]
GENERAL = [
    ((2, 5, 10, 13), (6, 5, 3, 4), {"stride": 3, "padding": 2}),
    ((1, 2, 6, 9), (3, 2, 5, 4), {"stride": 2, "padding": 1}),
    # Padding wider than the kernel, a kernel taller than the image, and a single window.
    ((2, 1, 3, 4), (3, 1, 2, 1), {"stride": 2, "padding": 3}),
    ((3, 2, 1, 5), (4, 2, 3, 6), {"stride": 4, "padding": 1}),
    # An image of one column, and every axis of the same length.
    ((2, 3, 5, 1), (1, 3, 2, 1), {}),
    ((3, 3, 3, 3), (3, 3, 3, 3), {"padding": 1}),
]

# Images, size and stride.
TILED = [((2, 3, 8, 10), 2, 2), ((4, 5, 6, 9), 3, 3)]
LEFT_OVER = [
    ((2, 3, 9, 11), 2, 2),
    ((3, 2, 13, 10), 2, 3),
    ((1, 1, 5, 7), 4, 4),
    ((2, 3, 1, 6), 1, 2),
    ((2, 1, 4, 1), 1, 1),
]
OVERLAPPING = [((2, 4, 8, 12), 3, 2), ((3, 1, 5, 7), 2, 1), ((1, 2, 4, 6), 4, 1)]


def assert_sizes(student, reference, cases):
    # Every call is made before any is judged: one wrong size cannot tell rounding up from rounding to the nearest.
    answers = [student.conv_output_size(*args, **settings) for args, settings in cases]
    for got, (args, settings) in zip(answers, cases):
        what = f"with size and kernel {args} and {named(settings)}"
        assert_close(got, reference.conv_output_size(*args, **settings), what)


def named(settings):
    return ", ".join(f"{name} {value}" for name, value in settings.items()) or "the defaults"


@pytest.mark.exercise("conv_output_size", points=1)
def test_size_at_stride_one(student, reference, rng):
    """Counts the windows at the default stride, without padding and with it."""
    size = int(rng.integers(9, 30))
    cases = [
        ((size, 4), {}),
        ((size, size), {}),
        ((size, 1), {}),
        ((size, 3), {"padding": 2}),
        ((2, 5), {"padding": 3}),
    ]
    assert_sizes(student, reference, cases)


@pytest.mark.exercise("conv_output_size", points=1)
def test_size_with_a_stride(student, reference, rng):
    """Drops windows that do not fit, and returns an integer."""
    start = int(rng.integers(9, 30))
    settings = [{"stride": 2}, {"stride": 4, "padding": 1}, {"stride": 5, "padding": 3}]
    assert_sizes(student, reference, [((size, 3), each) for each in settings for size in range(start, start + 5)])
    got = student.conv_output_size(start, 4, 3, 2)
    assert_close(got, reference.conv_output_size(start, 4, 3, 2), f"with the arguments {start}, 4, 3, 2")
    assert np.asarray(got).dtype.kind in "iu", f"got the float {got}, which cannot be the length of an axis"


def assert_convolves(student, reference, rng, cases):
    for images, filters, settings in cases:
        args = rng.normal(size=images), rng.normal(size=filters), rng.uniform(0.5, 2, size=filters[0])
        what = f"with X of shape {images}, W of shape {filters} and {named(settings)}"
        assert_close(student.conv2d(*args, **settings), reference.conv2d(*args, **settings), what)


@pytest.mark.exercise("conv2d", points=1)
def test_conv_filters(student, reference, rng):
    """Slides each filter, unflipped, over all the channels of each image."""
    # The one check with no bias, so that a slip in the bias leaves a point for the sliding.
    args = rng.normal(size=(2, 4, 7, 10)), rng.normal(size=(6, 4, 3, 2)), np.zeros(6)
    assert_close(student.conv2d(*args), reference.conv2d(*args))


@pytest.mark.exercise("conv2d", points=1)
def test_conv_bias(student, reference, rng):
    """Adds each filter's bias once to each of its outputs."""
    assert_convolves(student, reference, rng, PLAIN)


@pytest.mark.exercise("conv2d", points=1)
def test_conv_padding(student, reference, rng):
    """Pads all four sides with zeros."""
    assert_convolves(student, reference, rng, PADDED)


@pytest.mark.exercise("conv2d", points=1)
def test_conv_stride(student, reference, rng):
    """Takes strides that leave rows and columns over."""
    assert_convolves(student, reference, rng, STRIDED)


@pytest.mark.exercise("conv2d", points=1)
def test_conv_general(student, reference, rng):
    """Combines any stride with any padding, and keeps axes of length 1."""
    assert_convolves(student, reference, rng, GENERAL)


def assert_gradients(student, reference, rng, cases, *parts):
    for images, filters, settings in cases:
        X, W = rng.normal(size=images), rng.normal(size=filters)
        dout = rng.normal(size=reference.conv2d(X, W, np.zeros(len(W)), **settings).shape)
        got = student.conv2d_backward(dout, X, W, **settings)
        assert isinstance(got, (tuple, list)) and len(got) == 3, "expected the three gradients (dX, dW, db)"
        for name, part, expected in zip(("dX", "dW", "db"), got, reference.conv2d_backward(dout, X, W, **settings)):
            if name in parts:
                what = f"{name}, with X of shape {images}, W of shape {filters} and {named(settings)}"
                assert_close(part, expected, what)


@pytest.mark.exercise("conv2d_backward", points=1)
def test_backward_bias(student, reference, rng):
    """Gives db with the default stride and padding."""
    assert_gradients(student, reference, rng, PLAIN, "db")


@pytest.mark.exercise("conv2d_backward", points=1)
def test_backward_filters(student, reference, rng):
    """Gives dW with the default stride and padding."""
    assert_gradients(student, reference, rng, PLAIN, "dW")


@pytest.mark.exercise("conv2d_backward", points=1)
def test_backward_images(student, reference, rng):
    """Gives dX with the default stride and padding."""
    assert_gradients(student, reference, rng, PLAIN, "dX")


@pytest.mark.exercise("conv2d_backward", points=1)
def test_backward_padding(student, reference, rng):
    """Gives dX and dW with padding."""
    assert_gradients(student, reference, rng, PADDED, "dX", "dW")


@pytest.mark.exercise("conv2d_backward", points=1)
def test_backward_stride(student, reference, rng):
    """Gives dX and dW with strides that leave some pixels in no window."""
    assert_gradients(student, reference, rng, STRIDED, "dX", "dW")


@pytest.mark.exercise("conv2d_backward", points=1)
def test_backward_general(student, reference, rng):
    """Gives all three gradients for any stride with any padding."""
    assert_gradients(student, reference, rng, GENERAL, "dX", "dW", "db")


def assert_pools(student, reference, cases, draw):
    for shape, size, stride in cases:
        X, what = draw(shape), f"with X of shape {shape}, size {size} and stride {stride}"
        assert_close(student.max_pool(X, size=size, stride=stride), reference.max_pool(X, size, stride), what)


@pytest.mark.exercise("max_pool", points=1)
def test_pool_tiles(student, reference, rng):
    """Takes each channel's maximum in windows that tile the image."""
    assert_pools(student, reference, TILED, rng.random)


@pytest.mark.exercise("max_pool", points=1)
def test_pool_any_stride(student, reference, rng):
    """Handles windows that overlap, leave gaps, or leave rows and columns over."""
    assert_pools(student, reference, LEFT_OVER + OVERLAPPING, rng.random)


@pytest.mark.exercise("max_pool", points=1)
def test_pool_negative(student, reference, rng):
    """Is right for entries of either sign and any size, also in a tie or where a whole window is negative."""
    assert_pools(student, reference, TILED, lambda shape: rng.normal(-1.5, size=shape) * 1000)
    assert_pools(student, reference, OVERLAPPING[:1], lambda shape: rng.normal(-1.5, size=shape) * 1e30)
    assert_pools(student, reference, OVERLAPPING[:1], lambda shape: rng.integers(-3, 1, size=shape) / 2)


def assert_routes(student, reference, rng, cases, draw):
    for shape, size, stride in cases:
        X, what = draw(shape), f"with X of shape {shape}, size {size} and stride {stride}"
        dout = rng.normal(size=reference.max_pool(X, size, stride).shape)
        got = student.max_pool_backward(dout, X, size=size, stride=stride)
        assert_close(got, reference.max_pool_backward(dout, X, size, stride), what)


@pytest.mark.exercise("max_pool_backward", points=1)
def test_pool_backward_tiles(student, reference, rng):
    """Sends each gradient to its window's maximum, when windows tile the image."""
    assert_routes(student, reference, rng, TILED, rng.random)


@pytest.mark.exercise("max_pool_backward", points=1)
def test_pool_backward_overlap(student, reference, rng):
    """Adds up the gradients of a pixel that wins several windows, and gives 0 to a pixel in none."""
    assert_routes(student, reference, rng, OVERLAPPING + LEFT_OVER, rng.random)


@pytest.mark.exercise("max_pool_backward", points=1)
def test_pool_backward_ties(student, reference, rng):
    """In a tie, gives the whole gradient to the first maximum in reading order. Nearly equal entries are no tie."""
    assert_routes(student, reference, rng, TILED, lambda shape: rng.integers(3, size=shape) / 2 + 0.25)
    assert_routes(student, reference, rng, TILED[:1], lambda shape: 1 + rng.integers(3, size=shape) * 1e-13)


@pytest.mark.exercise("max_pool_backward", points=1)
def test_pool_backward_general(student, reference, rng):
    """Is right for negative, huge and tiny entries, blank patches, and ties in windows that overlap."""
    assert_routes(student, reference, rng, OVERLAPPING, lambda shape: rng.integers(-4, 0, size=shape) / 2)
    assert_routes(student, reference, rng, OVERLAPPING[:1], lambda shape: np.maximum(rng.normal(-1.5, size=shape), 0))
    assert_routes(student, reference, rng, OVERLAPPING[:1], lambda shape: rng.normal(-1.5, size=shape) * 1e30)
    assert_routes(student, reference, rng, OVERLAPPING[:1], lambda shape: rng.normal(size=shape) * 1e-30)


@pytest.mark.exercise("relu_backward", points=1)
def test_relu_backward(student, reference, rng):
    """Passes the gradient only where the input is above 0, for an array of any shape."""
    for shape in ((2, 3, 4, 5), (9,), (1, 8, 1)):
        dout, A = rng.normal(size=shape), rng.normal(size=shape)
        A.flat[:7] = 0, 0.01, -0.01, 1e-30, -1e-30, 1e30, -1e30
        assert_close(student.relu_backward(dout, A), reference.relu_backward(dout, A))


@pytest.mark.exercise("softmax_cross_entropy", points=1)
def test_cross_entropy(student, reference, rng):
    """Gives the mean loss and its gradient, also when a class is absent."""
    for rows, classes in ((7, 4), (1, 3)):
        args = rng.normal(scale=2, size=(rows, classes)), rng.integers(classes - 1, size=rows)
        assert_close(student.softmax_cross_entropy(*args), reference.softmax_cross_entropy(*args))
    cases = {
        "with tied logits and no example of class 0": (rng.normal(size=(4, 2)).repeat(2, axis=1), [3, 1, 3, 2]),
        "with one class": (rng.normal(size=(3, 1)), [0, 0, 0]),
    }
    for what, (logits, y) in cases.items():
        args = logits, np.array(y)
        assert_close(student.softmax_cross_entropy(*args), reference.softmax_cross_entropy(*args), what)


@pytest.mark.exercise("softmax_cross_entropy", points=1)
def test_cross_entropy_extremes(student, reference, rng):
    """Is right for logits near 1000 and -1000, also when the model is sure and wrong."""
    logits = rng.uniform(-3, 3, size=(4, 3)) + [[995, 995, 995], [-995, -995, -995], [995, 0, -995], [0, 0, 0]]
    y = np.array([1, 0, 2, 1])
    assert_close(student.softmax_cross_entropy(logits, y), reference.softmax_cross_entropy(logits, y))

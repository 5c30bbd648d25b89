import numpy as np
import pytest

from chalkgrad.checks import assert_close, formula

BUILDS_ON = {
    "conv2d": ["conv_output_size"],
    "conv2d_backward": ["conv_output_size"],
    "max_pool": ["conv_output_size"],
    "max_pool_backward": ["conv_output_size"],
}

# Images, filters, and the settings, which are passed by name so that the defaults are tried too.
PLAIN = [((2, 5, 9, 9), (6, 5, 3, 3), {}), ((3, 4, 6, 6), (5, 4, 2, 2), {})]
PADDED = [((2, 4, 6, 6), (5, 4, 3, 3), {"padding": 1}), ((3, 2, 5, 5), (6, 2, 4, 4), {"padding": 2})]
# All the rest are padded, so that a crop that fails for a padding of 0 costs one check.
STRIDED = [
    ((2, 4, 9, 9), (5, 4, 3, 3), {"stride": 2, "padding": 1}),
    ((3, 2, 9, 9), (5, 2, 4, 4), {"stride": 3, "padding": 2}),
]
OBLONG_KERNELS = [
    ((2, 4, 7, 7), (6, 4, 3, 2), {"padding": 1}),
    ((2, 4, 7, 7), (6, 4, 3, 5), {"stride": 2, "padding": 1}),
]
OBLONG_IMAGES = [
    ((2, 4, 8, 5), (6, 4, 3, 3), {"padding": 1}),
    ((2, 4, 7, 11), (5, 4, 3, 3), {"stride": 2, "padding": 2}),
]
UNEVEN = [
    ((2, 4, 10, 10), (5, 4, 3, 3), {"stride": 2, "padding": 1}),
    ((3, 4, 12, 12), (5, 4, 2, 2), {"stride": 5, "padding": 1}),
]
THIN = [
    ((1, 2, 5, 5), (4, 2, 3, 3), {"padding": 1}),
    ((2, 1, 5, 5), (1, 1, 3, 3), {"padding": 1}),
    ((2, 3, 1, 1), (4, 3, 3, 3), {"padding": 1}),
]
WIDELY_PADDED = [((2, 4, 3, 3), (5, 4, 2, 2), {"padding": 3}), ((3, 2, 4, 4), (5, 2, 1, 1), {"padding": 2})]

GRADIENTS = "dX", "dW", "db"

# Images, size and stride.
TILED = [((2, 3, 8, 8), 2, 2), ((4, 5, 6, 6), 3, 3)]
OVERLAPS_AND_GAPS = [((2, 4, 9, 9), 3, 2), ((3, 4, 5, 5), 2, 1), ((3, 2, 6, 6), 4, 1), ((3, 4, 11, 11), 2, 3)]
LEFT_OVER = [((2, 3, 9, 9), 2, 2), ((3, 2, 11, 11), 4, 4)]
OBLONG_TILED = [((2, 3, 8, 10), 2, 2), ((4, 5, 9, 6), 3, 3)]
THIN_TILED = [((1, 3, 4, 4), 2, 2), ((2, 1, 3, 3), 3, 3), ((2, 3, 4, 4), 1, 1)]


def assert_sizes(student, reference, cases):
    # Every call is made before any is judged: one wrong size cannot tell rounding up from rounding to the nearest.
    answers = [student.conv_output_size(*args, **settings) for args, settings in cases]
    for got, (args, settings) in zip(answers, cases):
        what = f"with size and kernel {args} and {named(settings)}"
        assert_close(got, reference.conv_output_size(*args, **settings), what)


def named(settings):
    return ", ".join(f"{name} {value}" for name, value in settings.items()) or "the defaults"


@pytest.mark.exercise("conv_output_size", points=0.5)
def test_size_at_stride_one(student, reference, rng):
    """Counts the windows at the default stride, without padding and with it."""
    size = int(rng.integers(9, 30))
    assert_sizes(student, reference, [((size, 4), {}), ((size, 3), {"padding": 2})])


@pytest.mark.exercise("conv_output_size", points=0.5)
def test_size_with_a_stride(student, reference, rng):
    """Counts the windows when a stride brings the last one exactly to the end."""
    moves = int(rng.integers(5, 12))
    cases = [((2 * moves + 3, 3), {"stride": 2}), ((3 * moves, 4), {"stride": 3, "padding": 2})]
    assert_sizes(student, reference, cases)


@pytest.mark.exercise("conv_output_size", points=0.5)
def test_size_with_entries_left_over(student, reference, rng):
    """Drops a window that does not fit."""
    start = int(rng.integers(9, 30))
    settings = [{"stride": 2}, {"stride": 4, "padding": 1}, {"stride": 5, "padding": 3}]
    assert_sizes(student, reference, [((size, 3), each) for each in settings for size in range(start, start + 5)])


@pytest.mark.exercise("conv_output_size", points=0.25)
def test_size_for_any_kernel(student, reference, rng):
    """Is right for a kernel of length 1, one as long as the axis, and one that needs the padding to fit."""
    size = int(rng.integers(9, 30))
    assert_sizes(student, reference, [((size, size), {}), ((size, 1), {}), ((2, 5), {"padding": 3})])


@pytest.mark.exercise("conv_output_size", points=0.25)
def test_size_is_an_integer(student, reference, rng):
    """Returns an integer."""
    size = 3 * int(rng.integers(5, 12))
    got = student.conv_output_size(size, 4, 3, 2)
    assert_close(got, reference.conv_output_size(size, 4, 3, 2), f"with the arguments {size}, 4, 3, 2")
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
    args = rng.normal(size=(2, 4, 7, 7)), rng.normal(size=(6, 4, 3, 3)), np.zeros(6)
    assert_close(student.conv2d(*args), reference.conv2d(*args))


@pytest.mark.exercise("conv2d", points=1)
def test_conv_bias(student, reference, rng):
    """Adds each filter's bias once to each of its outputs."""
    assert_convolves(student, reference, rng, PLAIN)


@pytest.mark.exercise("conv2d", points=1)
def test_conv_padding(student, reference, rng):
    """Pads all four sides with zeros."""
    assert_convolves(student, reference, rng, PADDED)


@pytest.mark.exercise("conv2d", points=0.75)
def test_conv_stride(student, reference, rng):
    """Moves the window by the stride."""
    assert_convolves(student, reference, rng, STRIDED)


@pytest.mark.exercise("conv2d", points=0.25)
def test_conv_oblong_kernels(student, reference, rng):
    """Handles kernels that are not square."""
    assert_convolves(student, reference, rng, OBLONG_KERNELS)


@pytest.mark.exercise("conv2d", points=0.25)
def test_conv_oblong_images(student, reference, rng):
    """Handles images that are not square."""
    assert_convolves(student, reference, rng, OBLONG_IMAGES)


@pytest.mark.exercise("conv2d", points=0.25)
def test_conv_uneven(student, reference, rng):
    """Handles strides that leave rows and columns over."""
    assert_convolves(student, reference, rng, UNEVEN)


@pytest.mark.exercise("conv2d", points=0.25)
def test_conv_thin(student, reference, rng):
    """Handles axes of length 1."""
    assert_convolves(student, reference, rng, THIN)


@pytest.mark.exercise("conv2d", points=0.25)
def test_conv_widely_padded(student, reference, rng):
    """Handles padding wider than the kernel."""
    assert_convolves(student, reference, rng, WIDELY_PADDED)


def assert_gradients(student, reference, rng, cases, *parts):
    for images, filters, settings in cases:
        X, W = rng.normal(size=images), rng.normal(size=filters)
        dout = rng.normal(size=reference.conv2d(X, W, np.zeros(len(W)), **settings).shape)
        got = student.conv2d_backward(dout, X, W, **settings)
        assert isinstance(got, (tuple, list)) and len(got) == 3, "expected the three gradients (dX, dW, db)"
        for name, part, expected in zip(GRADIENTS, got, reference.conv2d_backward(dout, X, W, **settings)):
            if name in parts:
                what = f"{name}, with X of shape {images}, W of shape {filters} and {named(settings)}"
                assert_close(part, expected, what)


@pytest.mark.exercise("conv2d_backward", points=0.75)
def test_backward_bias(student, reference, rng):
    """Gives db with the default stride and padding."""
    assert_gradients(student, reference, rng, PLAIN, "db")


@pytest.mark.exercise("conv2d_backward", points=1.25)
def test_backward_filters(student, reference, rng):
    """Gives dW with the default stride and padding."""
    assert_gradients(student, reference, rng, PLAIN, "dW")


@pytest.mark.exercise("conv2d_backward", points=1.25)
def test_backward_images(student, reference, rng):
    """Gives dX with the default stride and padding."""
    assert_gradients(student, reference, rng, PLAIN, "dX")


@pytest.mark.exercise("conv2d_backward", points=0.75)
def test_backward_padding(student, reference, rng):
    """Gives dX and dW with padding."""
    assert_gradients(student, reference, rng, PADDED, "dX", "dW")


@pytest.mark.exercise("conv2d_backward", points=0.75)
def test_backward_stride(student, reference, rng):
    """Gives all three gradients with a stride."""
    assert_gradients(student, reference, rng, STRIDED, *GRADIENTS)


@pytest.mark.exercise("conv2d_backward", points=0.25)
def test_backward_oblong_kernels(student, reference, rng):
    """Gives all three gradients for kernels that are not square."""
    assert_gradients(student, reference, rng, OBLONG_KERNELS, *GRADIENTS)


@pytest.mark.exercise("conv2d_backward", points=0.25)
def test_backward_oblong_images(student, reference, rng):
    """Gives all three gradients for images that are not square."""
    assert_gradients(student, reference, rng, OBLONG_IMAGES, *GRADIENTS)


@pytest.mark.exercise("conv2d_backward", points=0.25)
def test_backward_uneven(student, reference, rng):
    """Gives all three gradients for strides that leave rows and columns over."""
    assert_gradients(student, reference, rng, UNEVEN, *GRADIENTS)


@pytest.mark.exercise("conv2d_backward", points=0.25)
def test_backward_thin(student, reference, rng):
    """Gives all three gradients for axes of length 1."""
    assert_gradients(student, reference, rng, THIN, *GRADIENTS)


@pytest.mark.exercise("conv2d_backward", points=0.25)
def test_backward_widely_padded(student, reference, rng):
    """Gives all three gradients for padding wider than the kernel."""
    assert_gradients(student, reference, rng, WIDELY_PADDED, *GRADIENTS)


def assert_pools(student, reference, cases, draw):
    for shape, size, stride in cases:
        X, what = draw(shape), f"with X of shape {shape}, size {size} and stride {stride}"
        assert_close(student.max_pool(X, size=size, stride=stride), reference.max_pool(X, size, stride), what)


@pytest.mark.exercise("max_pool", points=1.5)
def test_pool_tiles(student, reference, rng):
    """Takes each channel's maximum in windows that tile the image."""
    assert_pools(student, reference, TILED, rng.random)


@pytest.mark.exercise("max_pool", points=0.5)
def test_pool_any_stride(student, reference, rng):
    """Handles windows that overlap or leave gaps."""
    assert_pools(student, reference, OVERLAPS_AND_GAPS, rng.random)


@pytest.mark.exercise("max_pool", points=0.25)
def test_pool_left_over(student, reference, rng):
    """Handles rows and columns that are left over."""
    assert_pools(student, reference, LEFT_OVER, rng.random)


@pytest.mark.exercise("max_pool", points=0.25)
def test_pool_oblong_tiled(student, reference, rng):
    """Handles images that are not square."""
    assert_pools(student, reference, OBLONG_TILED, rng.random)


@pytest.mark.exercise("max_pool", points=0.25)
def test_pool_thin_tiled(student, reference, rng):
    """Handles axes of length 1."""
    assert_pools(student, reference, THIN_TILED, rng.random)


@pytest.mark.exercise("max_pool", points=0.25)
def test_pool_negative(student, reference, rng):
    """Is right for entries of either sign and any size, also in a tie or where a whole window is negative."""
    assert_pools(student, reference, TILED, lambda shape: rng.normal(-1.5, size=shape) * 1000)
    assert_pools(student, reference, TILED[:1], lambda shape: rng.normal(-1.5, size=shape) * 1e30)
    assert_pools(student, reference, TILED[:1], lambda shape: rng.integers(-3, 1, size=shape) / 2)


def well_apart(rng):
    """Draws images with no two entries nearly equal, since that has its own check."""
    return lambda shape: (rng.permutation(np.prod(shape)).reshape(shape) + rng.uniform(0.1, 0.9)) / np.prod(shape)


def assert_routes(student, reference, rng, cases, draw):
    for shape, size, stride in cases:
        X, what = draw(shape), f"with X of shape {shape}, size {size} and stride {stride}"
        dout = rng.normal(size=reference.max_pool(X, size, stride).shape)
        got = student.max_pool_backward(dout, X, size=size, stride=stride)
        assert_close(got, reference.max_pool_backward(dout, X, size, stride), what)


@pytest.mark.exercise("max_pool_backward", points=2)
def test_pool_backward_tiles(student, reference, rng):
    """Sends each gradient to its window's maximum, when windows tile the image."""
    assert_routes(student, reference, rng, TILED, well_apart(rng))


@pytest.mark.exercise("max_pool_backward", points=0.5)
def test_pool_backward_overlap(student, reference, rng):
    """Adds up the gradients of a pixel that wins several windows, and gives 0 to a pixel in a gap."""
    assert_routes(student, reference, rng, OVERLAPS_AND_GAPS, well_apart(rng))


@pytest.mark.exercise("max_pool_backward", points=0.25)
def test_pool_backward_left_over(student, reference, rng):
    """Handles rows and columns that are left over."""
    assert_routes(student, reference, rng, LEFT_OVER, well_apart(rng))


@pytest.mark.exercise("max_pool_backward", points=0.25)
def test_pool_backward_oblong_tiled(student, reference, rng):
    """Handles images that are not square."""
    assert_routes(student, reference, rng, OBLONG_TILED, well_apart(rng))


@pytest.mark.exercise("max_pool_backward", points=0.25)
def test_pool_backward_thin_tiled(student, reference, rng):
    """Handles axes of length 1."""
    assert_routes(student, reference, rng, THIN_TILED, well_apart(rng))


@pytest.mark.exercise("max_pool_backward", points=0.5)
def test_pool_backward_ties(student, reference, rng):
    """In a tie, gives the whole gradient to the first maximum in reading order. Nearly equal entries are no tie."""
    assert_routes(student, reference, rng, TILED, lambda shape: rng.integers(3, size=shape) / 2 + 0.25)
    assert_routes(student, reference, rng, TILED[:1], lambda shape: 1 + rng.integers(3, size=shape) * 1e-13)
    assert_routes(student, reference, rng, TILED[:1], lambda shape: np.maximum(rng.normal(-1, size=shape), 0))


@pytest.mark.exercise("max_pool_backward", points=0.25)
def test_pool_backward_any_entries(student, reference, rng):
    """Is right for negative, huge and tiny entries."""
    for scale in (1, 1e30, 1e-30):
        assert_routes(student, reference, rng, TILED[:1], lambda shape, by=scale: by * rng.normal(-1.5, size=shape))


def assert_gates(student, reference, rng, shape, *entries):
    dout, A = rng.normal(size=shape), rng.normal(size=shape)
    A.flat[: 2 + len(entries)] = 0.01, -0.01, *entries
    assert_close(student.relu_backward(dout, A), reference.relu_backward(dout, A))


@pytest.mark.exercise("relu_backward", points=0.5)
def test_relu_backward(student, reference, rng):
    """Passes the gradient only where the input is above 0, for an array of any shape."""
    for shape in ((2, 3, 4, 5), (9,)):
        assert_gates(student, reference, rng, shape)


@pytest.mark.exercise("relu_backward", points=0.25)
def test_relu_backward_at_zero(student, reference, rng):
    """Passes no gradient where the input is exactly 0."""
    assert_gates(student, reference, rng, (5, 8), 0, 0)


@pytest.mark.exercise("relu_backward", points=0.25)
def test_relu_backward_extremes(student, reference, rng):
    """Is right for tiny and huge inputs."""
    assert_gates(student, reference, rng, (5, 8), 1e-30, -1e-30, 1e30, -1e30)


def assert_cross_entropy(student, reference, logits, y):
    args = logits, np.array(y)
    assert_close(student.softmax_cross_entropy(*args), reference.softmax_cross_entropy(*args))


def assert_cross_entropy_part(student, reference, rng, index, name):
    for rows, classes in ((7, 4), (5, 3)):
        args = rng.normal(scale=2, size=(rows, classes)), rng.permutation(rows) % classes
        got = student.softmax_cross_entropy(*args)
        assert isinstance(got, (tuple, list)) and len(got) == 2, "expected the pair (loss, dlogits)"
        assert_close(got[index], reference.softmax_cross_entropy(*args)[index], name)


@pytest.mark.exercise("softmax_cross_entropy", points=0.5)
def test_cross_entropy_loss(student, reference, rng):
    """Gives the mean loss."""
    assert_cross_entropy_part(student, reference, rng, 0, "loss")


@pytest.mark.exercise("softmax_cross_entropy", points=0.5)
def test_cross_entropy_gradient(student, reference, rng):
    """Gives the gradient of the mean loss."""
    assert_cross_entropy_part(student, reference, rng, 1, "dlogits")


@pytest.mark.exercise("softmax_cross_entropy", points=0.25)
def test_cross_entropy_with_absent_classes(student, reference, rng):
    """Is right when the first or the last class is absent, and when logits tie."""
    assert_cross_entropy(student, reference, rng.normal(size=(5, 4)), [2, 0, 1, 0, 2])
    assert_cross_entropy(student, reference, rng.normal(size=(5, 2)).repeat(2, axis=1), [3, 1, 3, 2, 1])


@pytest.mark.exercise("softmax_cross_entropy", points=0.25)
def test_cross_entropy_with_a_size_of_one(student, reference, rng):
    """Is right for one example, and for one class."""
    assert_cross_entropy(student, reference, rng.normal(size=(3, 1)), [0, 0, 0])
    assert_cross_entropy(student, reference, rng.normal(size=(1, 3)), [2])


@pytest.mark.exercise("softmax_cross_entropy", points=0.5)
def test_cross_entropy_extremes(student, reference, rng):
    """Is right for logits near 1000 and -1000, also when the model is sure and wrong."""
    logits = rng.uniform(-3, 3, size=(4, 3)) + [[995, 995, 995], [-995, -995, -995], [995, 0, -995], [0, 0, 0]]
    assert_cross_entropy(student, reference, logits, [1, 0, 2, 1])


test_receptive_field = formula("receptive_field", points=1, layers=range(1, 12), k=range(2, 8))
test_strided_receptive_field = formula(
    "strided_receptive_field", points=2, layers=range(1, 7), k=range(4, 8), stride=[2, 3, 4]
)

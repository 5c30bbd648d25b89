# %% [markdown]
# # Convolutional networks
#
# A stroke of ink looks the same wherever it lies on the page. A dense layer does not know that, and has to learn the
# stroke again at every position. A convolutional layer learns one small detector and uses it everywhere. By the end you
# will be able to
#
# - work out the shape of a layer's output from its kernel, stride and padding;
# - compute convolution and max pooling, and derive the backward pass of each;
# - train a network, built from your own layers, that reads handwritten digits.
#
# **How this works.** Replace each `raise NotImplementedError()` with your code, then run the check below it. Hidden
# checks follow when you hand in. They use other inputs and test what the docstring promises, so read it closely. Use
# numpy and the standard library only, and never modify an array that your function is given.
#
# **Notation.** `X` has shape `(N, C, height, width)`: $N$ images, each with $C$ **channels**, such as red, green and
# blue. `W` has shape `(F, C, kh, kw)`: $F$ **filters**, each with a **kernel** of `kh` by `kw` weights for every channel.
# Neither images nor kernels need be square. An output has `rows` by `cols` positions. Indices start at 0. In a backward
# pass, `dout` is the gradient of a loss $L$ with respect to the layer's output, and `dX` is $\partial L / \partial X$.
# Every array but `y` holds floats, which may be huge or tiny.

# %% tags=["setup"]
import matplotlib.pyplot as plt
import numpy as np
from selfcheck import check, expect

plt.style.use("tableau-colorblind10")


# %% [markdown]
# ## Sliding a window
#
# Start in one dimension. Lay the kernel $[1, 0, -1]$ over the start of the signal $[5, 5, 5, 2, 2, 2]$, multiply the
# pairs and add them. Move along by one and repeat. You get $[0, 3, 3, 0]$, so this kernel detects a fall. The entries
# under the kernel are its **window**. Two settings control the sliding.
#
# - The **padding** $p$ adds that many zeros at *each* end, so that a window can be centred on the border.
# - The **stride** $s$ is the distance between one window and the next.
#
# In the padded signal, window $i$ starts at index $i \cdot s$ and ends at $i \cdot s + k - 1$, for a kernel of length $k$.
# A window counts only if it fits entirely, and entries left over at the far end are ignored. For a signal of length $n$,
# find the largest $i$ that fits, and remember that $i$ starts at 0.
#
# ### Exercise: `conv_output_size` (2 points)

# %%
def conv_output_size(size: int, kernel: int, stride: int = 1, padding: int = 0) -> int:
    """The number of windows of length `kernel` along an axis of length `size`, as an integer and not a float.

    The stride need not divide anything. The kernel may have any length for which at least one window fits.
    Example: size 8, kernel 3 and stride 2 give windows that start at 0, 2 and 4, so the answer is 3.
    """
    # BEGIN SOLUTION
    return (size + 2 * padding - kernel) // stride + 1
    # END SOLUTION


# %%
with check("conv_output_size"):
    expect(conv_output_size(6, 3), 4, "with the defaults")
    expect(conv_output_size(8, 3, stride=2), 3, "with a stride")
    expect(conv_output_size(9, 4, stride=3, padding=2), 4, "with padding")
    expect(conv_output_size(10, 2, stride=3), 3, "with two entries left over")
    expect(isinstance(conv_output_size(6, 3), (int, np.integer)), True, "whether the result is an integer")


# %% [markdown]
# ## Convolution
#
# On an image the window slides both down and across, and reaches through all the channels. Write $\tilde X$ for the
# images with $p$ zeros on all four sides. Filter $f$ gives image $n$ the **feature map**
#
# $$Y_{n,f,i,j} = b_f + \sum_{c} \sum_{u} \sum_{v} W_{f,c,u,v}\; \tilde X_{n,\,c,\,is+u,\,js+v}.$$
#
# ![A 2 by 2 kernel lies on the top left of a 3 by 3 image, and then one step to the right. Each position gives one
# entry of the 2 by 2 feature map](attachment:window.png)
#
# In the picture there is one channel, and no bias or padding. The first window gives
# $1 \cdot 1 + 2 \cdot 0 + 4 \cdot 2 + 1 \cdot (-1) = 8$. With more channels, each has its own kernel, and their results are added.
#
# The $F$ maps are the channels of the next layer. A mathematician's convolution flips the kernel first, and calls our
# formula **cross-correlation**. Neural networks do not flip: the weights are learned, so nothing would be gained.
#
# This is a linear layer with two assumptions built in. It is **local**: each output sees a small window. Its weights are
# **shared** by all positions. As a result it is **equivariant**: away from the border, moving the image by $s$ pixels
# moves each feature map by one.
#
# Any correct loops earn full marks. For a quick experiment, loop over the positions $(i, j)$ alone, and leave images,
# channels and filters to numpy. `np.pad` and `np.einsum` help: `np.einsum("abc,dc->abd", A, B)` multiplies entries and
# sums over `c`, the letter that is missing after the arrow.
#
# ### Exercise: `conv2d` (5 points)

# %%
def conv2d(X: np.ndarray, W: np.ndarray, b: np.ndarray, stride: int = 1, padding: int = 0) -> np.ndarray:
    """The feature maps Y, of shape (N, F, rows, cols). The kernel is not flipped.

    X: (N, C, height, width)   W: (F, C, kh, kw)   b: (F,)
    The stride is at least 1, and the padding at least 0 and perhaps wider than the kernel. Each applies to both axes.
    Windows that do not fit in the padded image are dropped; at least one fits.
    Images need not be square, kernels need not be square, and any axis may have length 1.
    Example: the image [[1, 2, 4]], the kernel [[-1, 1]] and the bias 10 give the map [[11, 12]].
    """
    # BEGIN SOLUTION
    kh, kw = W.shape[2:]
    rows = conv_output_size(X.shape[2], kh, stride, padding)
    cols = conv_output_size(X.shape[3], kw, stride, padding)
    padded = np.pad(X, [(0, 0), (0, 0), (padding, padding), (padding, padding)])
    out = np.empty((len(X), len(W), rows, cols))
    for i, j in np.ndindex(rows, cols):
        window = padded[:, :, i * stride : i * stride + kh, j * stride : j * stride + kw]
        out[:, :, i, j] = window.reshape(len(X), -1) @ W.reshape(len(W), -1).T + b
    return out
    # END SOLUTION


# %%
with check("conv2d"):
    expect(conv2d(np.array([[[[1.0, 2, 4]]]]), np.array([[[[-1.0, 1]]]]), np.array([10.0])), [[[[11, 12]]]], "the example")
    X, W = np.arange(80.0).reshape(2, 2, 4, 5) % 7, np.arange(36.0).reshape(3, 2, 2, 3) % 5 - 2
    b = np.array([0.5, -1.0, 2.0])
    expect(conv2d(X, W, b)[1][2], [[1, 15, -6], [-6, -6, 1], [15, 1, -6]], "image 1, filter 2")
    expect(conv2d(X, W, b, stride=3, padding=1)[1][2], [[17, 11], [2, -6]], "the same with a stride and padding")


# %% [markdown]
# ## The backward pass
#
# Write $G = \partial L / \partial Y$, which is `dout`. The chain rule says that the gradient of any number is a sum over
# all the outputs that it touched. A weight touched its filter's output at every position of every image, and each time
# it was multiplied by one pixel:
#
# $$\frac{\partial L}{\partial W_{f,c,u,v}} = \sum_{n} \sum_{i} \sum_{j} G_{n,f,i,j}\; \tilde X_{n,\,c,\,is+u,\,js+v}.$$
#
# So sharing a weight in the forward pass means adding up in the backward pass. Do not divide by $N$: if the loss is a
# mean, that factor is already in $G$. Which outputs did $b_f$ touch, and with what slope?
#
# For the images it is easier to work window by window. The outputs at position $(i, j)$ depend on one window of
# $\tilde X$, and the entry $(c, u, v)$ of that window receives
#
# $$\sum_f G_{n,f,i,j}\, W_{f,c,u,v}.$$
#
# Try it in one dimension. The signal $[x_0, x_1, x_2] = [1, 2, 4]$ and the kernel $[w_0, w_1] = [-1, 1]$ give
# $y_0 = w_0 x_0 + w_1 x_1$ and $y_1 = w_0 x_1 + w_1 x_2$. Let $G = [1, 10]$. The weight $w_0$ met $x_0$ in $y_0$ and $x_1$ in
# $y_1$, so its gradient is $1 \cdot 1 + 10 \cdot 2 = 21$. The first window hands $1 \cdot [-1, 1]$ back to $x_0$ and $x_1$, and the
# second hands $10 \cdot [-1, 1]$ back to $x_1$ and $x_2$.
#
# A pixel may lie in several windows, or in none. Decide what its gradient is in each case. Finally, the padding is not
# part of `X`, so its gradient is thrown away. Make sure that your way of doing so works when $p = 0$.
#
# ### Exercise: `conv2d_backward` (6 points)

# %%
def conv2d_backward(dout: np.ndarray, X: np.ndarray, W: np.ndarray, stride: int = 1, padding: int = 0) -> tuple:
    """The gradients (dX, dW, db) of `conv2d`, with the shapes of X, W and b.

    dout: (N, F, rows, cols)   X: (N, C, height, width)   W: (F, C, kh, kw)
    As in `conv2d`, the padding may be 0 or wider than the kernel, and a stride may leave pixels in no window.
    Images need not be square, kernels need not be square, and any axis may have length 1.
    Example: for the image [[1, 2, 4]] and the kernel [[-1, 1]], dout = [[1, 10]] gives dX = [[-1, -9, 10]],
    dW = [[21, 42]] and db = [11].
    """
    # BEGIN SOLUTION
    (height, width), (kh, kw) = X.shape[2:], W.shape[2:]
    padded = np.pad(X, [(0, 0), (0, 0), (padding, padding), (padding, padding)])
    dpadded, dW = np.zeros(padded.shape), np.zeros(W.shape)
    for i, j in np.ndindex(dout.shape[2:]):
        window = np.s_[:, :, i * stride : i * stride + kh, j * stride : j * stride + kw]
        dW += np.tensordot(dout[:, :, i, j].T, padded[window], 1)
        dpadded[window] += np.tensordot(dout[:, :, i, j], W, 1)
    return dpadded[:, :, padding : padding + height, padding : padding + width], dW, dout.sum(axis=(0, 2, 3))
    # END SOLUTION


# %%
with check("conv2d_backward"):
    gradients = conv2d_backward(np.array([[[[1.0, 10]]]]), np.array([[[[1.0, 2, 4]]]]), np.array([[[[-1.0, 1]]]]))
    expect(gradients, ([[[[-1, -9, 10]]]], [[[[21, 42]]]], [11]), "the example")
    X, W = np.arange(48.0).reshape(2, 2, 3, 4) % 7, np.arange(36.0).reshape(3, 2, 2, 3) % 5 - 2
    dX, dW, db = conv2d_backward(np.arange(24.0).reshape(2, 3, 2, 2) % 11 - 4, X, W, stride=2, padding=1)
    expect(dX[1][0], [[-2, 10, 0, 16], [12, 4, 10, 11], [-9, -14, -7, -6]], "dX[1, 0], with a stride and padding")
    expect(dW[2][1], [[-30, -24, -29], [33, 55, 28]], "dW[2, 1], with a stride and padding")
    expect(db, [-16, 16, 15], "db")


# %% [markdown]
# ## Max pooling
#
# Often it matters that a feature is present, and not exactly where. **Max pooling** slides a square window of side $k$
# over each channel separately and keeps the largest entry:
#
# $$Y_{n,c,i,j} = \max_{0 \le u, v < k} X_{n,\,c,\,is+u,\,js+v}.$$
#
# It has no weights and, here, no padding. A feature can move within a window without changing that window's output.
# A stride of $s$ also shrinks each side about $s$ times, so each unit of the next layer depends on more of the image.
#
# ### Exercise: `max_pool` (3 points)

# %%
def max_pool(X: np.ndarray, size: int, stride: int) -> np.ndarray:
    """The maximum of each `size` by `size` window, of shape (N, C, rows, cols).

    X: (N, C, height, width), with entries of either sign and any size, which may tie.
    Images need not be square, and any axis may have length 1.
    Windows overlap if stride < size, and leave gaps if stride > size. Those that do not fit are dropped; at least one fits.
    Example: the image [[1, 5, 2], [3, 4, 6]] with size 2 and stride 1 gives [[5, 6]].
    """
    # BEGIN SOLUTION
    rows, cols = (conv_output_size(length, size, stride) for length in X.shape[2:])
    out = np.empty((*X.shape[:2], rows, cols))
    for i, j in np.ndindex(rows, cols):
        out[:, :, i, j] = X[:, :, i * stride : i * stride + size, j * stride : j * stride + size].max(axis=(2, 3))
    return out
    # END SOLUTION


# %%
with check("max_pool"):
    expect(max_pool(np.array([[[[1.0, 5, 2], [3, 4, 6]]]]), 2, 1), [[[[5, 6]]]], "the example")
    X = np.array([[[[1.0, 7, 2, 0, 9], [3, 4, 6, 5, 9]], [[-8, -2, -5, -6, 9], [-3, -4, -7, -9, 9]]]])
    expect(max_pool(X, 2, 2), [[[[7, 6]], [[-2, -5]]]], "with two channels and a column left over")


# %% [markdown]
# Nudge the winner of a window, and the output moves by the same amount. Nudge any other entry, and nothing happens. So
# each entry of `dout` is passed to the winner of its window. When windows overlap, one pixel can win several of them.
#
# ![Max pooling keeps the largest entry of each 2 by 2 window. Going backward, each gradient returns to the place of
# that entry, and the other places get 0](attachment:pooling.png)
#
# At a tie the maximum has no derivative, and we need a convention. Ties are common: a blank patch of image gives a whole
# window of equal values. Raising all of them by $\epsilon$ raises the maximum by only $\epsilon$, so they cannot each
# have the whole gradient. We give it to the **first** in reading order, which is the one that `np.argmax` finds.
#
# ### Exercise: `max_pool_backward` (4 points)

# %%
def max_pool_backward(dout: np.ndarray, X: np.ndarray, size: int, stride: int) -> np.ndarray:
    """The gradient dX of `max_pool`, with the shape of X.

    dout: (N, C, rows, cols)   X: (N, C, height, width)
    As in `max_pool`, windows may overlap, leave gaps or leave pixels over, and entries have either sign and any size.
    Images need not be square, and any axis may have length 1.
    In a tie the window's whole gradient goes to the lowest index: the top row among the tied entries, and the
    leftmost of them in that row. Nearly equal entries are no tie.
    Example: the image [[1, 5, 2], [5, 4, 0]], size 2, stride 1 and dout = [[1, 10]] give [[0, 11, 0], [0, 0, 0]].
    """
    # BEGIN SOLUTION
    dX = np.zeros(X.shape)
    n, c = np.indices(X.shape[:2])
    for i, j in np.ndindex(dout.shape[2:]):
        window = X[:, :, i * stride : i * stride + size, j * stride : j * stride + size]
        u, v = np.divmod(window.reshape(*n.shape, -1).argmax(axis=2), size)
        dX[n, c, i * stride + u, j * stride + v] += dout[:, :, i, j]
    return dX
    # END SOLUTION


# %%
with check("max_pool_backward"):
    dX = max_pool_backward(np.array([[[[1.0, 10]]]]), np.array([[[[1.0, 5, 2], [5, 4, 0]]]]), 2, 1)
    expect(dX, [[[[0, 11, 0], [0, 0, 0]]]], "the example")
    X = np.array([[[[1.0, 7, 2, 0, 9], [3, 4, 6, 5, 9]], [[-8, -2, -5, -6, 9], [-3, -4, -7, -9, 9]]]])
    dX = max_pool_backward(np.array([[[[2.0, -3]], [[4, 5]]]]), X, 2, 2)
    expect(dX, [[[[0, 2, 0, 0, 0], [0, 0, -3, 0, 0]], [[0, 4, 5, 0, 0], [0, 0, 0, 0, 0]]]], "with two channels")


# %% [markdown]
# ## How much does a unit see?
#
# The part of the image that a unit depends on is its **receptive field**. After one convolution of width $k$, that is $k$
# pixels wide. A unit of the next layer reads $k$ neighbouring units, whose fields overlap.
#
# ![Three rows of units. One unit at the top reads three in the middle row, and each of those reads three overlapping
# pixels in the bottom row](attachment:field.png)
#
# With a stride of 1, how far apart are the fields of the first and the last of those $k$ units? So how much wider does each
# further layer make the field? Work along one axis, away from the border.
#
# ### Exercise: `receptive_field` (1 point)

# %% tags=["formula"]
def receptive_field(layers: int, k: int) -> int:
    """The width, in pixels, that one unit sees through that many convolutions of width k and stride 1."""
    # BEGIN SOLUTION
    return layers * (k - 1) + 1
    # END SOLUTION


# %% [markdown]
# That is slow growth for an image of a thousand pixels. Now give every layer the stride $s \ge 2$. Neighbouring units of the
# first layer have fields that start $s$ pixels apart. How far apart are those of the second layer, and of layer $l$?
#
# What a layer adds to the field depends on the spacing of the units that it *reads*, and the first layer reads pixels. Start
# from a single pixel, add up what the layers add, and sum the geometric series.
#
# ### Exercise: `strided_receptive_field` (2 points)

# %% tags=["formula"]
def strided_receptive_field(layers: int, k: int, stride: int) -> float:
    """The width that one unit sees through that many convolutions of width k, each with this stride (from 2 to k)."""
    # BEGIN SOLUTION
    return 1 + (k - 1) * (stride**layers - 1) / (stride - 1)
    # END SOLUTION


# %% [markdown]
# ## Two parts from any network
#
# A classifier needs two more functions. If you have written them before, paste them in.
#
# The **ReLU** $\max(a, 0)$ follows a convolution. Its slope is 1 where $a > 0$, and we take it to be 0 everywhere else.
#
# ### Exercise: `relu_backward` (1 point)

# %%
def relu_backward(dout: np.ndarray, A: np.ndarray) -> np.ndarray:
    """The gradient with respect to A, the input of the ReLU. dout, A and the result have the same shape, which may be any.

    The slope at exactly 0 is 0. Entries of A may be tiny or huge.
    Example: dout = [5, 6, -7] and A = [-1, 0, 2] give [0, 0, -7].
    """
    # BEGIN SOLUTION
    return dout * (A > 0)
    # END SOLUTION


# %%
with check("relu_backward"):
    expect(relu_backward(np.array([5.0, 6, -7]), np.array([-1.0, 0, 2])), [0, 0, -7])


# %% [markdown]
# The network ends with a score, or **logit**, $a_k$ for each of $K$ classes. The softmax turns these into probabilities
# $p_k = e^{a_k} / \sum_m e^{a_m}$. An example of class $y$ has the loss
#
# $$\ell = -\log p_y = \log \sum_m e^{a_m} - a_y.$$
#
# The derivative of the first term with respect to $a_k$ is $p_k$. Finish the gradient, and remember that we take the mean
# over examples. Large logits overflow, but subtracting the same number from all of an example's logits changes nothing.
#
# ### Exercise: `softmax_cross_entropy` (2 points)

# %%
def softmax_cross_entropy(logits: np.ndarray, y: np.ndarray) -> tuple:
    """The pair (loss, dlogits): the mean loss of the examples, and its gradient, of shape (N, K).

    logits: (N, K)   y: (N,), integers from 0 to K - 1; a class may be absent   N or K may be 1, and logits may tie.
    Both are right for logits as large as 1000 and as small as -1000.
    Example: logits = [[0, log 3]] and y = [0] give (log 4, [[-0.75, 0.75]]).
    """
    # BEGIN SOLUTION
    log_p = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
    is_label = np.arange(logits.shape[1]) == y[:, None]
    return -log_p[is_label].mean(), (np.exp(log_p) - is_label) / len(y)
    # END SOLUTION


# %%
with check("softmax_cross_entropy"):
    result = softmax_cross_entropy(np.log([[1, 2, 1], [1, 1, 8]]), np.array([1, 0]))
    expect(result, (np.log(20) / 2, [[0.125, -0.25, 0.125], [-0.45, 0.05, 0.4]]))
    result = softmax_cross_entropy(np.array([[1000.0, 0], [-1000, -1000]]), np.array([1, 0]))
    expect(result, (500 + np.log(2) / 2, [[0.5, -0.5], [-0.25, 0.25]]), "with extreme logits")

# %% [markdown]
# ## Experiment: edge filters
#
# `digits.csv` holds 1,797 real handwritten digits of 8 by 8 pixels (`DATA.md` gives the source). We enlarge one, and
# apply two filters that are set by hand. The first subtracts the left of its window from the right, and the second
# subtracts the top from the bottom. Expect the first to mark the sides of the strokes, and the second their tops and
# bottoms. Both give 0 wherever the image is flat, because their weights sum to 0.

# %%
table = np.loadtxt("digits.csv", delimiter=",", skiprows=1)
images, labels = table[:, :-1].reshape(-1, 1, 8, 8) / 16, table[:, -1].astype(int)

large = (images[:1] > 0.4).astype(float).repeat(4, axis=2).repeat(4, axis=3)
sobel = np.array([[-1.0, 0, 1], [-2, 0, 2], [-1, 0, 1]])
edges = conv2d(large, np.array([[sobel], [sobel.T]]), np.zeros(2), padding=1)
pooled_edges = max_pool(np.maximum(edges, 0), 2, 2)

fig, axes = plt.subplots(1, 4, figsize=(11, 2.9), layout="constrained")
axes[0].imshow(large[0, 0], cmap="gray_r")
axes[0].set(title="Image", xlabel="column", ylabel="row")
maps = {"Right minus left": edges[0, 0], "Bottom minus top": edges[0, 1], "The same, ReLU and pooled": pooled_edges[0, 1]}
for ax, (title, values) in zip(axes[1:], maps.items()):
    shown = ax.imshow(values, cmap="PuOr", vmin=-4, vmax=4)
    ax.set(title=title, xlabel="column")
    ax.locator_params(integer=True)
fig.colorbar(shown, ax=axes, label="response", shrink=0.8)
plt.show()


# %% [markdown]
# ## Experiment: a network that reads digits
#
# Now the filters are learned. The last layer's kernel is as large as its input, so it has one position and acts as a
# dense layer.
#
# | layer | output for one image |
# |---|---|
# | 16 filters of 3 by 3, padding 1, then ReLU | `(16, 8, 8)` |
# | max pooling, size 2, stride 2 | `(16, 4, 4)` |
# | 10 filters of 4 by 4 | `(10, 1, 1)`: the logits |
#
# The backward pass visits the same layers in reverse order, and each hands its `dX` to the one before as `dout`.

# %%
def forward(params, X):
    W1, b1, W2, b2 = params
    maps = conv2d(X, W1, b1, padding=1)
    active = np.maximum(maps, 0)
    pooled = max_pool(active, 2, 2)
    return conv2d(pooled, W2, b2)[:, :, 0, 0], (maps, active, pooled)


def loss_and_gradients(params, X, y):
    W1, _, W2, _ = params
    logits, (maps, active, pooled) = forward(params, X)
    loss, dlogits = softmax_cross_entropy(logits, y)
    dpooled, dW2, db2 = conv2d_backward(dlogits[:, :, None, None], pooled, W2)
    dmaps = relu_backward(max_pool_backward(dpooled, active, 2, 2), maps)
    _, dW1, db1 = conv2d_backward(dmaps, X, W1, padding=1)
    return loss, [dW1, db1, dW2, db2]


def share_right(params, X, y):
    return np.mean(forward(params, X)[0].argmax(axis=1) == y)


# %% [markdown]
# We train on 1,300 digits and hold out the other 497. Each **epoch** goes through the training set in batches of 50,
# using gradient descent with **momentum**: every step adds in 0.9 of the step before.
#
# The first loss should be near $\log 10 \approx 2.30$, the cost of a blind guess. Expect a held-out accuracy above 95%
# after ten epochs: about 98%. The same people wrote both sets, so a new writer's digits would be harder.
#
# With loops over positions only, this takes a few seconds. With a loop for every index it takes many minutes, so lower
# `epochs`, and expect a little less accuracy. Experiments carry no marks.

# %%
rng = np.random.default_rng(0)
train, held_out = np.split(rng.permutation(len(images)), [1300])
params = [rng.normal(0, 0.4, (16, 1, 3, 3)), np.zeros(16), rng.normal(0, 0.01, (10, 16, 4, 4)), np.zeros(10)]
velocities = [np.zeros_like(param) for param in params]
epochs, losses = 10, []
accuracies = [share_right(params, images[held_out], labels[held_out])]

for _ in range(epochs):
    for batch in rng.permutation(train).reshape(-1, 50):
        loss, gradients = loss_and_gradients(params, images[batch], labels[batch])
        velocities = [0.9 * velocity - 0.05 * gradient for velocity, gradient in zip(velocities, gradients)]
        params = [param + velocity for param, velocity in zip(params, velocities)]
        losses.append(loss)
    accuracies.append(share_right(params, images[held_out], labels[held_out]))
print(f"first loss: {losses[0]:.2f}   held-out accuracy: {accuracies[-1]:.1%}")

# %%
fig = plt.figure(figsize=(11, 3.5), layout="constrained")
curves, filters = fig.subfigures(1, 2, width_ratios=[7.4, 3.6])
left, right = curves.subplots(1, 2)
left.semilogy(np.linspace(0, epochs, len(losses)), losses)
left.set(xlabel="epoch", ylabel="loss of a training batch", title="The loss falls")
right.plot(100 * np.array(accuracies), "o-", label="your network")
right.axhline(95, color="black", linestyle="--", linewidth=1, label="95%")
right.set(xlabel="epoch", ylabel="held-out accuracy (%)", title=f"{accuracies[-1]:.1%} on unseen digits")
right.legend(loc="lower right")
grid, limit = filters.subplots(4, 4), np.abs(params[0]).max()
for ax, kernel in zip(grid.flat, params[0][:, 0]):
    shown = ax.imshow(kernel, cmap="PuOr", vmin=-limit, vmax=limit)
    ax.set(xticks=[], yticks=[])
filters.colorbar(shown, ax=grid, label="weight")
filters.suptitle("The first layer's filters")
plt.show()

# %% [markdown]
# ### Question 1 (2 points)
#
# Count the parameters of the first layer, biases included, and those of a dense layer with the same numbers of inputs
# and outputs. By what factor does locality alone cut the number of weights, and by what factor does sharing cut it
# again? Then find the receptive field of one unit after the pooling layer, away from the border.

# %% [markdown] tags=["written:parameters_and_receptive_field", "points:2"]
# The layer has $16 \times (9 + 1) = 160$ parameters. A dense layer from 64 inputs to $16 \times 64 = 1024$ outputs has
# $1024 \times 65 = 66{,}560$. Locality leaves each output 9 weights in place of 64, a factor of about 7. Sharing lets
# one set serve all 64 positions, a further factor of 64. A pooled unit sees 2 by 2 neighbouring units, and each of
# those sees 3 by 3 pixels. Their windows are one pixel apart, so together they cover 4 by 4 pixels.
#
# **Marking guide.**
#
# - 0.5 points: both counts, 160 and 66,560.
# - 0.5 points: a factor of about 7 for locality, and of 64 for sharing.
# - 1 point: 4 by 4, with a reason.
#
# The answer 6 by 6 forgets that the windows overlap.

# %% [markdown]
# ## Experiment: move the digits
#
# Does a convolutional network care where an object is? We move every held-out digit one pixel
# to the right. The last column, which holds almost no ink, wraps round. Expect the accuracy to fall below 80%.

# %%
moved_accuracy = share_right(params, np.roll(images[held_out], 1, axis=3), labels[held_out])
print(f"held-out accuracy: {accuracies[-1]:.1%} in place, {moved_accuracy:.1%} after a move of one pixel")

# %% [markdown]
# ### Question 2 (2 points)
#
# Go through the three layers, and say what the move does to the output of each. Why does the accuracy fall? Propose one
# change, to the network or to its training, that would help.

# %% [markdown] tags=["written:equivariance_is_not_invariance", "points:2"]
# The convolution and the ReLU are equivariant: their maps move by one pixel, so they do change. Pooling hides the move
# only for features that stay inside their window, and about half cross into the next. The last layer has separate weights
# for each position, and was trained on centred digits, so the moved features meet the wrong weights. We could train on
# randomly moved copies of the digits. Or we could add more convolutions and then pool over the whole map, so that the
# classifier never sees a position.
#
# **Marking guide.**
#
# - 0.5 points: the maps move with the image. Equivariance is not invariance.
# - 0.5 points: pooling absorbs only part of the move, and the last layer depends on position.
# - 1 point: a remedy with a reason, such as moved copies or global pooling.
#
# "Train for longer" earns nothing.

# %% [markdown]
# ## Further reading
#
# - Goodfellow, Bengio and Courville, *Deep Learning*, chapter 9, "Convolutional Networks", above all sections 9.1 to 9.3.
# - Dumoulin and Visin, "A guide to convolution arithmetic for deep learning" (2016), draws strides and padding case by case.

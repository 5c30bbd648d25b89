import numpy as np

from chalkgrad.catalogue import mistake, notebook


@mistake("linear_forward", "The bias is missing. Each output column gets its own entry of b.")
def bias_forgotten(X, W, b):
    return X @ W


@mistake("linear_forward", "W is (D, M), with one unit in each column, so it needs no transpose.")
def weights_transposed(X, W, b):
    return X @ W.T + b


@mistake("linear_forward", "W x + b is the form for examples in columns. Here each example is a row of X.")
def column_convention(X, W, b):
    return W @ X + b


@mistake("linear_forward", "You apply a ReLU. This layer is only the linear part.")
def activation_included(X, W, b):
    return np.maximum(X @ W + b, 0)


@mistake("linear_forward", "You add the bias once for each feature. It stands outside the sum over d.")
def bias_at_every_term(X, W, b):
    return X @ W + len(W) * b


@mistake(
    "linear_forward",
    "squeeze removes every axis of length 1. The output is (N, M) even for one example or unit.",
    edge="any size may be 1",
)
def output_squeezed(X, W, b):
    return np.squeeze(X @ W + b)


@mistake(
    "linear_backward", "You divide dW and db by N. The loss has already put its 1/N into dout, so the layer only sums."
)
def averaged_twice(dout, X, W):
    return dout @ W.T, X.T @ dout / len(X), dout.mean(axis=0)


@mistake("linear_backward", "db is a mean over the examples. The bias reaches every example, and those routes add up.")
def bias_averaged(dout, X, W):
    return dout @ W.T, X.T @ dout, dout.mean(axis=0)


@mistake("linear_backward", "dW is divided by N. If the loss is a mean, that factor is already in dout.")
def weights_averaged(dout, X, W):
    return dout @ W.T, X.T @ dout / len(X), dout.sum(axis=0)


@mistake("linear_backward", "db sums over the units. Each unit has its own bias, which the examples share.")
def bias_summed_over_units(dout, X, W):
    return dout @ W.T, X.T @ dout, dout.sum(axis=1)


@mistake("linear_backward", "db is one number. Each unit has its own bias, so sum over the examples only.")
def bias_summed_over_everything(dout, X, W):
    return dout @ W.T, X.T @ dout, dout.sum()


@mistake("linear_backward", "db has shape (1, M). A gradient has the shape of its parameter, which is (M,).")
def bias_keeps_its_axis(dout, X, W):
    return dout @ W.T, X.T @ dout, dout.sum(axis=0, keepdims=True)


@mistake("linear_backward", "db still has a row for each example. They share one bias, so add their gradients.")
def bias_not_summed(dout, X, W):
    return dout @ W.T, X.T @ dout, dout


@mistake("linear_backward", "dW is transposed. Its entry [d, j] belongs to feature d and unit j, as in W.")
def weight_gradient_transposed(dout, X, W):
    return dout @ W.T, dout.T @ X, dout.sum(axis=0)


@mistake("linear_backward", "dX sums over the wrong axis of W. Going backwards, the sum runs over the units.")
def input_gradient_without_transpose(dout, X, W):
    return dout @ W, X.T @ dout, dout.sum(axis=0)


@mistake("linear_backward", "The gradients are in the wrong order. Return dX, then dW, then db.")
def weights_first(dout, X, W):
    return X.T @ dout, dout.sum(axis=0), dout @ W.T


@mistake(
    "linear_backward",
    "A bare squeeze leaves db no axis at all when there is one unit. Its shape is (M,).",
    edge="any size may be 1",
)
def bias_gradient_squeezed(dout, X, W):
    return dout @ W.T, X.T @ dout, np.squeeze(dout.sum(axis=0, keepdims=True))


@mistake(
    "relu_backward", "You let the gradient through where A is exactly 0. The agreed slope there is 0.", edge="exactly 0"
)
def slope_one_at_zero(dout, A):
    return dout * (A >= 0)


@mistake("relu_backward", "Your slope at exactly 0 is one half. The agreed slope there is 0.", edge="exactly 0")
def slope_half_at_zero(dout, A):
    return dout * (np.sign(A) + 1) / 2


@mistake("relu_backward", "You test the sign of dout. Whether a unit was active depends on A.")
def mask_from_the_gradient(dout, A):
    return np.maximum(dout, 0)


@mistake("relu_backward", "You multiply by ReLU's value. The chain rule multiplies by its slope.")
def value_for_slope(dout, A):
    return dout * np.maximum(A, 0)


@mistake("relu_backward", "This is ReLU's slope alone. The chain rule multiplies it by the upstream gradient.")
def relu_slope_alone(dout, A):
    return (A > 0).astype(float)


@mistake(
    "relu_backward", "You keep the gradient of the inactive units. ReLU is flat there, and rises where A is positive."
)
def mask_reversed(dout, A):
    return dout * (A <= 0)


@mistake("relu_backward", "You write zeros into dout itself, which the caller may still need. Make a new array.")
def upstream_overwritten(dout, A):
    dout[A <= 0] = 0
    return dout


@mistake("tanh_backward", "You treat A as the output of tanh. It is the input, so tanh has not been applied yet.")
def input_taken_for_output(dout, A):
    return dout * (1 - A**2)


@mistake("tanh_backward", "You apply tanh twice. The slope needs the output of tanh, and no further tanh of that.")
def tanh_applied_twice(dout, A):
    return dout * (1 - np.tanh(np.tanh(A)) ** 2)


@mistake("tanh_backward", "h(1 - h) is the slope of the sigmoid. Differentiate tanh itself.")
def slope_of_the_sigmoid(dout, A):
    return dout * np.tanh(A) * (1 - np.tanh(A))


@mistake("tanh_backward", "A square is missing. The slope of tanh is the same at a and at -a.")
def square_missing(dout, A):
    return dout * (1 - np.tanh(A))


@mistake("tanh_backward", "This is the slope of tanh alone. The chain rule multiplies it by the upstream gradient.")
def tanh_slope_alone(dout, A):
    return 1 - np.tanh(A) ** 2


@mistake(
    "tanh_backward",
    "The exponentials overflow for large A, and inf / inf is NaN. np.tanh has no such trouble.",
    edge="as large as 1000",
)
def tanh_from_exponentials(dout, A):
    return dout * (1 - ((np.exp(A) - np.exp(-A)) / (np.exp(A) + np.exp(-A))) ** 2)


def log_probabilities(logits, axis=1):
    return logits - np.logaddexp.reduce(logits, axis=axis, keepdims=True)


def indicators(logits, y):
    return np.eye(logits.shape[1])[y]


def loss_and_gradient(log_p, y):
    return -log_p[np.arange(len(y)), y].mean(), (np.exp(log_p) - indicators(log_p, y)) / len(y)


@mistake(
    "softmax_cross_entropy",
    "exp overflows for large logits and underflows for very negative ones. Shift each row by its maximum first.",
    edge="as large as 1000",
)
def no_shift(logits, y):
    p = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
    return -np.log(p[np.arange(len(y)), y]).mean(), (p - indicators(p, y)) / len(y)


@mistake(
    "softmax_cross_entropy",
    "The sum of exponentials overflows before the log can undo it. Take each row's maximum out first.",
    edge="as large as 1000",
)
def no_shift_in_log_sum_exp(logits, y):
    return loss_and_gradient(logits - np.log(np.exp(logits).sum(axis=1, keepdims=True)), y)


@mistake(
    "softmax_cross_entropy",
    "You shift every row by the same number, so rows far below it underflow. Shift each by its own maximum.",
    edge="as large as 1000",
)
def one_maximum_for_all_rows(logits, y):
    weights = np.exp(logits - logits.max())
    p = weights / weights.sum(axis=1, keepdims=True)
    return -np.log(p[np.arange(len(y)), y]).mean(), (p - indicators(p, y)) / len(y)


@mistake(
    "softmax_cross_entropy",
    "A tiny probability rounds to 0, and its log is infinite. Get the log-probabilities from the logits.",
    edge="as large as 1000",
)
def log_of_the_softmax(logits, y):
    p = np.exp(log_probabilities(logits))
    return -np.log(p[np.arange(len(y)), y]).mean(), (p - indicators(p, y)) / len(y)


@mistake(
    "softmax_cross_entropy",
    "A small constant inside the log caps the loss of a confident error. Work with log-probabilities.",
    edge="as large as 1000",
)
def epsilon_in_the_log(logits, y):
    p = np.exp(log_probabilities(logits))
    return -np.log(p[np.arange(len(y)), y] + 1e-12).mean(), (p - indicators(p, y)) / len(y)


@mistake(
    "softmax_cross_entropy",
    "Clipping p hides a confident error, whose loss is as large as the gap between the logits. Stay with the logits.",
    edge="as large as 1000",
)
def probabilities_clipped(logits, y):
    p = np.exp(log_probabilities(logits))
    return -np.log(np.clip(p[np.arange(len(y)), y], 1e-15, 1)).mean(), (p - indicators(p, y)) / len(y)


@mistake(
    "softmax_cross_entropy",
    "The log of the sum has the wrong sign. The softmax divides by the sum, so its log is subtracted.",
)
def log_sum_added(logits, y):
    shifted = logits - logits.max(axis=1, keepdims=True)
    return loss_and_gradient(shifted + np.log(np.exp(shifted).sum(axis=1, keepdims=True)), y)


@mistake(
    "softmax_cross_entropy", "Your probabilities sum to 1 down each column. Normalise over the classes of each example."
)
def normalised_over_examples(logits, y):
    return loss_and_gradient(log_probabilities(logits, axis=0), y)


@mistake(
    "softmax_cross_entropy", "Your probabilities sum to 1 over the whole batch. Each row is a distribution of its own."
)
def normalised_over_everything(logits, y):
    return loss_and_gradient(logits - np.logaddexp.reduce(logits.ravel()), y)


@mistake("softmax_cross_entropy", "The loss is a mean over the examples, so dlogits is divided by N too.")
def gradient_of_the_summed_loss(logits, y):
    loss, dlogits = loss_and_gradient(log_probabilities(logits), y)
    return loss, dlogits * len(y)


@mistake(
    "softmax_cross_entropy",
    "You sum over the examples. The loss is their mean, and dlogits is the gradient of that mean.",
)
def cross_entropy_summed(logits, y):
    loss, dlogits = loss_and_gradient(log_probabilities(logits), y)
    return loss * len(y), dlogits * len(y)


@mistake(
    "softmax_cross_entropy",
    "Your loss is a mean over all N * K entries. Sum over the classes, and average over the examples only.",
)
def averaged_over_classes_too(logits, y):
    loss, dlogits = loss_and_gradient(log_probabilities(logits), y)
    return loss / logits.shape[1], dlogits


@mistake(
    "softmax_cross_entropy",
    "dlogits points downhill. Raising the true class's logit lowers the loss, so that entry is negative.",
)
def truth_minus_prediction(logits, y):
    loss, dlogits = loss_and_gradient(log_probabilities(logits), y)
    return loss, -dlogits


@mistake("softmax_cross_entropy", "This is the log-likelihood. The loss is its negative.")
def log_likelihood_for_loss(logits, y):
    loss, dlogits = loss_and_gradient(log_probabilities(logits), y)
    return -loss, dlogits


@mistake(
    "softmax_cross_entropy",
    "The truth and the prediction have changed places. The log is of the predicted probability.",
)
def truth_inside_the_log(logits, y):
    p = np.exp(log_probabilities(logits))
    return -np.mean(np.sum(p * np.log(indicators(p, y)), axis=1)), (p - indicators(p, y)) / len(y)


@mistake("softmax_cross_entropy", "Indexing with [:, y] picks whole columns. Pair each row with its own label.")
def whole_columns_indexed(logits, y):
    log_p = log_probabilities(logits)
    dlogits = np.exp(log_p)
    dlogits[:, y] -= 1
    return -log_p[:, y].mean(), dlogits / len(y)


@mistake(
    "softmax_cross_entropy",
    "You count the classes from y, where some may not occur. Read K from the logits.",
    edge="some classes may not occur",
)
def classes_counted_from_labels(logits, y):
    log_p, truth = log_probabilities(logits), np.eye(y.max() + 1)[y]
    return -np.sum(truth * log_p) / len(y), (np.exp(log_p) - truth) / len(y)


@mistake("softmax_cross_entropy", "`-=` shifts the caller's logits. Put the shifted values in a new array.")
def logits_shifted_in_place(logits, y):
    logits -= logits.max(axis=1, keepdims=True)
    return loss_and_gradient(log_probabilities(logits), y)


def gaussian_terms(mu, log_var, t):
    scaled = (mu - t) ** 2 * np.exp(-log_var)
    loss = np.mean(np.log(2 * np.pi) + log_var + scaled) / 2
    return loss, (mu - t) * np.exp(-log_var) / len(t), (1 - scaled) / (2 * len(t))


@mistake("gaussian_nll", "The constant log(2 pi) / 2 is missing. It changes no gradient, but it is part of this loss.")
def constant_dropped(mu, log_var, t):
    loss, dmu, dlog_var = gaussian_terms(mu, log_var, t)
    return loss - np.log(2 * np.pi) / 2, dmu, dlog_var


@mistake("gaussian_nll", "You sum the losses of the examples. Take their mean, and differentiate that.")
def gaussian_summed(mu, log_var, t):
    loss, dmu, dlog_var = gaussian_terms(mu, log_var, t)
    return loss * len(t), dmu * len(t), dlog_var * len(t)


@mistake("gaussian_nll", "The loss is a mean over the examples, so both gradients are divided by N too.")
def gradients_not_averaged(mu, log_var, t):
    loss, dmu, dlog_var = gaussian_terms(mu, log_var, t)
    return loss, dmu * len(t), dlog_var * len(t)


@mistake("gaussian_nll", "dmu has the wrong sign. Differentiating (t - mu)^2 in mu brings out a minus.")
def error_reversed(mu, log_var, t):
    loss, dmu, dlog_var = gaussian_terms(mu, log_var, t)
    return loss, -dmu, dlog_var


@mistake(
    "gaussian_nll",
    "You differentiate in the variance. The network's output is its log, so one more chain-rule factor is due.",
)
def gradient_in_the_variance(mu, log_var, t):
    loss, dmu, dlog_var = gaussian_terms(mu, log_var, t)
    return loss, dmu, dlog_var * np.exp(-log_var)


@mistake(
    "gaussian_nll", "dlog_var is never positive, so the variance could only grow. Differentiate the term s as well."
)
def price_of_variance_forgotten(mu, log_var, t):
    loss, dmu, dlog_var = gaussian_terms(mu, log_var, t)
    return loss, dmu, dlog_var - 1 / (2 * len(t))


@mistake("gaussian_nll", "dlog_var is twice too large. The half in front of the bracket applies to it too.")
def half_forgotten(mu, log_var, t):
    loss, dmu, dlog_var = gaussian_terms(mu, log_var, t)
    return loss, dmu, 2 * dlog_var


@mistake("gaussian_nll", "The error's part of dlog_var has the wrong sign. Differentiating exp(-s) brings out a minus.")
def sign_of_the_exponent(mu, log_var, t):
    loss, dmu, dlog_var = gaussian_terms(mu, log_var, t)
    return loss, dmu, 1 / len(t) - dlog_var


@mistake("gaussian_nll", "dmu ignores the variance. An error counts for less where the variance is large.")
def squared_error_gradient(mu, log_var, t):
    loss, dmu, dlog_var = gaussian_terms(mu, log_var, t)
    return loss, (mu - t) / len(t), dlog_var


@mistake(
    "gaussian_nll", "You average the densities before taking the log. The loss is the mean of their negative logs."
)
def densities_averaged(mu, log_var, t):
    _, dmu, dlog_var = gaussian_terms(mu, log_var, t)
    var = np.exp(log_var)
    return -np.log(np.mean(np.exp(-((t - mu) ** 2) / (2 * var)) / np.sqrt(2 * np.pi * var))), dmu, dlog_var


@mistake(
    "gaussian_nll",
    "The density of a far target rounds to 0, and its log is infinite. Take the log on paper first.",
    edge="density rounds to 0",
)
def log_of_the_density(mu, log_var, t):
    _, dmu, dlog_var = gaussian_terms(mu, log_var, t)
    var = np.exp(log_var)
    return -np.mean(np.log(np.exp(-((t - mu) ** 2) / (2 * var)) / np.sqrt(2 * np.pi * var))), dmu, dlog_var


@mistake("gaussian_nll", "You treat exp(log_var) as the standard deviation. It is the variance.")
def log_deviation(mu, log_var, t):
    loss, dmu, dlog_var = gaussian_terms(mu, 2 * log_var, t)
    return loss, dmu, 2 * dlog_var


@mistake("gaussian_nll", "You divide the squared error by the standard deviation. It is divided by the variance.")
def divided_by_the_deviation(mu, log_var, t):
    loss, dmu, dlog_var = gaussian_terms(mu, log_var / 2, t)
    return loss + log_var.mean() / 4, dmu, dlog_var / 2 + 1 / (4 * len(t))


@mistake(
    "gaussian_nll",
    "A constant added for safety distorts a small variance. exp(log_var) is already positive.",
    edge="between -20 and 20",
)
def epsilon_in_the_variance(mu, log_var, t):
    return gaussian_terms(mu, np.log(np.exp(log_var) + 1e-8), t)


def tanh_network(params, X, t, through_tanh, mu_column=0):
    """`through_tanh(dH, A, H)` gives dA."""
    (W1, b1), (W2, b2) = params
    A = X @ W1 + b1
    H = np.tanh(A)
    out = H @ W2 + b2
    dout = np.empty_like(out)
    loss, dout[:, mu_column], dout[:, 1 - mu_column] = gaussian_terms(out[:, mu_column], out[:, 1 - mu_column], t)
    dA = through_tanh(dout @ W2.T, A, H)
    return loss, [(X.T @ dA, dA.sum(axis=0)), (H.T @ dout, dout.sum(axis=0))]


def through_tanh(dH, A, H):
    return dH * (1 - H**2)


@mistake(
    "regression_gradients",
    "You hand the output of tanh to a step that applies tanh again. `tanh_backward` takes the pre-activation.",
)
def output_passed_to_tanh_backward(params, X, t):
    return tanh_network(params, X, t, lambda dH, A, H: notebook.tanh_backward(dH, H))


@mistake("regression_gradients", "The backward pass skips the tanh. Every forward step needs its backward step.")
def tanh_skipped(params, X, t):
    return tanh_network(params, X, t, lambda dH, A, H: dH)


@mistake("regression_gradients", "The two outputs have changed places. Column 0 is mu, and column 1 is log_var.")
def columns_swapped(params, X, t):
    return tanh_network(params, X, t, through_tanh, mu_column=1)


@mistake("regression_gradients", "The gradients are in the order in which you found them. List the first layer first.")
def regression_layers_reversed(params, X, t):
    loss, grads = tanh_network(params, X, t, through_tanh)
    return loss, grads[::-1]


@mistake("regression_gradients", "Your gradients are N times too small. `gaussian_nll` has already divided by N.")
def regression_averaged_twice(params, X, t):
    loss, grads = tanh_network(params, X, t, through_tanh)
    return loss, [(dW / len(t), db / len(t)) for dW, db in grads]


@mistake(
    "regression_gradients",
    "A bare squeeze leaves db1 no axis at all when there is one hidden unit. Its shape is (M,).",
    edge="M may be 1",
)
def hidden_bias_squeezed(params, X, t):
    loss, grads = tanh_network(params, X, t, through_tanh)
    return loss, [(dW, np.squeeze(db)) for dW, db in grads]


def forward(params, X):
    """Each layer's input, and each layer's pre-activation."""
    inputs, pre = [], []
    for W, b in params:
        inputs.append(np.maximum(pre[-1], 0) if pre else X)
        pre.append(inputs[-1] @ W + b)
    return inputs, pre


@mistake("mlp_forward", "Your logits are never negative. The last layer has no ReLU.")
def relu_after_the_last_layer(params, X):
    return np.maximum(forward(params, X)[1][-1], 0)


@mistake("mlp_forward", "There is no ReLU between your layers, so the whole network is one linear map.")
def no_activation(params, X):
    for W, b in params:
        X = X @ W + b
    return X


@mistake("mlp_forward", "You apply ReLU to X itself, which wipes out negative features. It belongs between layers.")
def relu_on_the_input(params, X):
    return forward(params, np.maximum(X, 0))[1][-1]


@mistake("mlp_forward", "You use tanh between the layers. This network uses ReLU.")
def tanh_between_layers(params, X):
    for W, b in params[:-1]:
        X = np.tanh(X @ W + b)
    return X @ params[-1][0] + params[-1][1]


@mistake("mlp_forward", "You return probabilities. Return the logits, since the loss applies the softmax itself.")
def probabilities_for_logits(params, X):
    return np.exp(log_probabilities(forward(params, X)[1][-1]))


@mistake("mlp_forward", "You assume exactly two layers. Loop over params, which may hold one pair or many.")
def forward_for_two_layers_only(params, X):
    (W1, b1), (W2, b2) = params
    return np.maximum(X @ W1 + b1, 0) @ W2 + b2


@mistake(
    "mlp_forward", "You skip the ReLU after every layer that is shaped like the last. Go by its position in params."
)
def last_layer_known_by_its_shape(params, X):
    for W, b in params:
        X = X @ W + b
        if W.shape != params[-1][0].shape:
            X = np.maximum(X, 0)
    return X


@mistake(
    "mlp_forward",
    "You take the first and the last layer to be different ones. There may be only one.",
    edge="one or more",
)
def one_layer_refused(params, X):
    first, *middle, last = params
    return forward([first, *middle, last], X)[1][-1]


def backward(params, inputs, dA, slope):
    """`slope(layer)` multiplies the gradient in that layer's input."""
    grads = []
    for layer in reversed(range(len(params))):
        grads.insert(0, (inputs[layer].T @ dA, dA.sum(axis=0)))
        if layer:
            dA = dA @ params[layer][0].T * slope(layer)
    return grads


def right_gradients(params, X, y):
    inputs, pre = forward(params, X)
    loss, dA = notebook.softmax_cross_entropy(pre[-1], y)
    return loss, backward(params, inputs, dA, lambda layer: pre[layer - 1] > 0)


@mistake("mlp_gradients", "grads runs from the last layer to the first. It must line up with params.")
def layers_reversed(params, X, y):
    loss, grads = right_gradients(params, X, y)
    return loss, grads[::-1]


@mistake("mlp_gradients", "grads is a flat list of arrays. Keep each layer's dW and db together as a pair.")
def flat_list(params, X, y):
    loss, grads = right_gradients(params, X, y)
    return loss, [part for pair in grads for part in pair]


@mistake("mlp_gradients", "Your gradients are N times too small. The loss's gradient already holds the 1/N.")
def network_averaged_twice(params, X, y):
    loss, grads = right_gradients(params, X, y)
    return loss, [(dW / len(y), db / len(y)) for dW, db in grads]


@mistake("mlp_gradients", "Your gradients are N times too large. They belong to the mean loss, not to the sum.")
def network_never_averaged(params, X, y):
    loss, grads = right_gradients(params, X, y)
    return loss, [(dW * len(y), db * len(y)) for dW, db in grads]


@mistake(
    "mlp_gradients",
    "The gradient passes through inactive units. Go back through each ReLU, with slope 0 wherever its output is 0.",
)
def relu_skipped(params, X, y):
    inputs, pre = forward(params, X)
    loss, dA = notebook.softmax_cross_entropy(pre[-1], y)
    return loss, backward(params, inputs, dA, lambda layer: 1)


@mistake(
    "mlp_gradients",
    "A unit whose pre-activation is exactly 0 gets a gradient. ReLU's slope there is 0.",
    edge="slope at 0 is 0",
)
def gradient_through_the_corner(params, X, y):
    inputs, pre = forward(params, X)
    loss, dA = notebook.softmax_cross_entropy(pre[-1], y)
    return loss, backward(params, inputs, dA, lambda layer: pre[layer - 1] >= 0)


@mistake("mlp_gradients", "You take dlogits back through a ReLU. There is none after the last layer.")
def logits_masked(params, X, y):
    inputs, pre = forward(params, X)
    loss, dA = notebook.softmax_cross_entropy(pre[-1], y)
    return loss, backward(params, inputs, dA * (pre[-1] > 0), lambda layer: pre[layer - 1] > 0)


@mistake(
    "mlp_gradients", "Your forward pass applies ReLU to the logits. The loss takes the last layer's output as it is."
)
def logits_rectified(params, X, y):
    inputs, pre = forward(params, X)
    loss, dA = notebook.softmax_cross_entropy(np.maximum(pre[-1], 0), y)
    return loss, backward(params, inputs, dA * (pre[-1] > 0), lambda layer: pre[layer - 1] > 0)


@mistake("mlp_gradients", "dW uses the values from before the ReLU. It needs what the layer really received.")
def pre_activation_for_input(params, X, y):
    inputs, pre = forward(params, X)
    loss, dA = notebook.softmax_cross_entropy(pre[-1], y)
    return loss, backward(params, [X, *pre], dA, lambda layer: pre[layer - 1] > 0)


@mistake("mlp_gradients", "Every ReLU uses the last hidden layer's pre-activation. Keep one for each layer.")
def one_mask_for_all_layers(params, X, y):
    inputs, pre = forward(params, X)
    loss, dA = notebook.softmax_cross_entropy(pre[-1], y)
    return loss, backward(params, inputs, dA, lambda layer: pre[-2] > 0)


@mistake(
    "mlp_gradients",
    "Going backwards, you use the saved pre-activations in forward order. The last one saved is needed first.",
)
def masks_in_forward_order(params, X, y):
    inputs, pre = forward(params, X)
    loss, dA = notebook.softmax_cross_entropy(pre[-1], y)
    return loss, backward(params, inputs, dA, lambda layer: pre[len(params) - 1 - layer] > 0)


@mistake("mlp_gradients", "You assume exactly two layers. Both passes must loop over params, however long it is.")
def gradients_for_two_layers_only(params, X, y):
    first, second = params
    return right_gradients([first, second], X, y)


@mistake(
    "mlp_gradients",
    "You update the weights during the backward pass, so earlier layers see the wrong ones. Only return gradients.",
)
def weights_updated_in_mid_pass(params, X, y):
    inputs, pre = forward(params, X)
    loss, dA = notebook.softmax_cross_entropy(pre[-1], y)
    grads = []
    for layer, (W, _) in reversed(list(enumerate(params))):
        grads.insert(0, (inputs[layer].T @ dA, dA.sum(axis=0)))
        W -= 0.1 * grads[0][0]
        dA = dA @ W.T * (inputs[layer] > 0)
    return loss, grads


@mistake(
    "mlp_gradients",
    "The softmax in here overflows for large logits. Use your `softmax_cross_entropy`.",
    edge="as large as 1000",
)
def softmax_rewritten_without_shift(params, X, y):
    inputs, pre = forward(params, X)
    p = np.exp(pre[-1]) / np.exp(pre[-1]).sum(axis=1, keepdims=True)
    loss, dA = loss_and_gradient(np.log(p), y)
    return loss, backward(params, inputs, dA, lambda layer: pre[layer - 1] > 0)


@mistake(
    "least_gaussian_nll",
    "At the best variance the squared errors still cost something. Put the best s into the last term too.",
)
def error_term_dropped(mse):
    return np.log(2 * np.pi * mse) / 2


@mistake("least_gaussian_nll", "The constant log(2 pi) / 2 is part of this loss.")
def least_loss_without_constant(mse):
    return (np.log(mse) + 1) / 2


@mistake("least_gaussian_nll", "This is the loss at s = 0. Choose the s that makes it least.")
def variance_held_at_one(mse):
    return (np.log(2 * np.pi) + mse) / 2


@mistake(
    "relu_weight_variance", "This keeps the mean square through the sum. The ReLU then sets the negative values to 0."
)
def linear_layer_only(n):
    return 1 / n


@mistake("relu_weight_variance", "This is the standard deviation of the weights. The exercise asks for their variance.")
def deviation_for_variance(n):
    return np.sqrt(2 / n)


@mistake(
    "relu_weight_variance",
    "The ReLU loses part of the signal, so the weights must be larger to make up for it, not smaller.",
)
def relu_factor_inverted(n):
    return 1 / (2 * n)


@mistake(
    "relu_weight_variance", "The ReLU removes half of the values and leaves the rest whole. It does not halve each one."
)
def half_squared(n):
    return 4 / n


@mistake(
    "tent_weights",
    "These are the slopes of the pieces. A unit stays on, so its weight is the change in slope at its corner.",
)
def slopes_for_changes(left, peak, right, height):
    return np.array([height / (peak - left), -height / (right - peak), 0])


@mistake("tent_weights", "Your tent falls as steeply as it rises. Its two sides may differ in width.")
def tent_taken_as_symmetric(left, peak, right, height):
    return height / (peak - left) * np.array([1, -2, 1])


@mistake("tent_weights", "Your tent has the height 1, whatever is asked for.")
def height_left_out(left, peak, right, height):
    rise, fall = 1 / (peak - left), 1 / (right - peak)
    return np.array([rise, -rise - fall, fall])


@mistake(
    "tent_error", "The gap is the product of the distances to the two ends of a piece. Neither is its whole width."
)
def whole_piece_squared(n):
    return 1 / n**2


@mistake("tent_error", "This is the mean gap. The greatest is asked for.")
def gap_averaged(n):
    return 1 / (6 * n**2)


@mistake("tent_error", "Halving the pieces should more than halve the gap. It is a product of two distances.")
def width_not_squared(n):
    return 1 / (4 * n)

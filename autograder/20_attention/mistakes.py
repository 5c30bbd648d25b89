import numpy as np

from chalkgrad.catalogue import mistake, notebook


def normalised(scores, axis=-1):
    weights = np.exp(scores - scores.max(axis=axis, keepdims=True))
    return weights / weights.sum(axis=axis, keepdims=True)


def hidden(scores, mask, fill=-np.inf):
    return scores if mask is None else np.where(mask, scores, fill)


def scaled(Q, K):
    return Q @ K.mT / np.sqrt(Q.shape[-1])


def through_softmax(dP, P):
    return P * (dP - np.sum(dP * P, axis=-1, keepdims=True))


@mistake(
    "softmax",
    "exp overflows near 1000 and vanishes near -1000. Shift the scores first, which leaves the weights unchanged.",
    edge="scores as large as 1000",
)
def no_shift(a, axis=-1):
    return np.exp(a) / np.exp(a).sum(axis=axis, keepdims=True)


@mistake(
    "softmax",
    "You shift every row by the same number, so rows far below it underflow. Shift each by its own.",
    edge="rows differ that much",
)
def one_maximum_for_all_rows(a, axis=-1):
    weights = np.exp(a - a.max())
    return weights / weights.sum(axis=axis, keepdims=True)


@mistake("softmax", "Your whole array adds up to 1. Each row along the axis should.")
def normalised_over_everything(a, axis=-1):
    weights = np.exp(a - a.max())
    return weights / weights.sum()


@mistake("softmax", "You always normalise along the last axis. Use the argument `axis`.")
def axis_ignored(a, axis=-1):
    return normalised(a)


@mistake("softmax", "The log of the denominator is added, which multiplies by it. Dividing means subtracting its log.")
def log_sum_added(a, axis=-1):
    shifted = a - a.max(axis=axis, keepdims=True)
    return np.exp(shifted + np.log(np.exp(shifted).sum(axis=axis, keepdims=True)))


@mistake(
    "softmax",
    "You clip the scores, so -inf keeps a little weight. After the shift, exp needs no protection.",
    edge="A score of -inf",
)
def scores_clipped(a, axis=-1):
    weights = np.exp(np.clip(a - a.max(axis=axis, keepdims=True), -50, 0))
    return weights / weights.sum(axis=axis, keepdims=True)


@mistake("softmax", "Your shift varies along `axis`, which changes the weights. Take the maximum along that axis too.")
def shifted_along_the_last_axis(a, axis=-1):
    weights = np.exp(a - a.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=axis, keepdims=True)


@mistake("causal_mask", "Your mask shows the future and hides the past. Rows are queries, and columns are keys.")
def future_visible(length):
    return np.tri(length, dtype=bool).T


@mistake(
    "causal_mask", "You mark what is hidden, as some libraries do. Here True means that the key may be attended to."
)
def true_means_hidden(length):
    return ~np.tri(length, dtype=bool)


@mistake("causal_mask", "A position may attend to itself. Without the diagonal, the first query has no key at all.")
def diagonal_hidden(length):
    return np.tri(length, k=-1, dtype=bool)


@mistake(
    "causal_mask",
    "The pattern is right, but the entries are floats. A mask must be boolean, or ~ and indexing fail on it.",
    edge="booleans, not numbers",
)
def numbers_for_booleans(length):
    return np.tri(length)


@mistake(
    "causal_mask",
    "This is a mask to be added to the scores. Return booleans, with True where the key may be attended to.",
)
def additive_mask(length):
    return np.where(np.tri(length), 0, -np.inf)


@mistake("attention", "Your scores are plain dot products. Divide them by the root of d_k before the softmax.")
def no_scale(Q, K, V, mask=None):
    weights = normalised(hidden(Q @ K.mT, mask))
    return weights @ V, weights


@mistake("attention", "You divide the scores by d_k. Divide by its root.")
def scale_without_root(Q, K, V, mask=None):
    weights = normalised(hidden(Q @ K.mT / Q.shape[-1], mask))
    return weights @ V, weights


@mistake("attention", "You scale by the width of the values. The dot products add up d_k terms, the width of a key.")
def scale_from_values(Q, K, V, mask=None):
    weights = normalised(hidden(Q @ K.mT / np.sqrt(V.shape[-1]), mask))
    return weights @ V, weights


@mistake("attention", "You scale by the number of keys. d_k is the number of entries in one key.")
def scale_from_key_count(Q, K, V, mask=None):
    weights = normalised(hidden(Q @ K.mT / np.sqrt(K.shape[-2]), mask))
    return weights @ V, weights


@mistake("attention", "You scale the weights, so they no longer add up to 1. The scale belongs to the scores.")
def scale_after_softmax(Q, K, V, mask=None):
    weights = normalised(hidden(Q @ K.mT, mask)) / np.sqrt(Q.shape[-1])
    return weights @ V, weights


@mistake("attention", "Your weights add up to 1 over the queries. Each query shares its weight among the keys.")
def softmax_over_queries(Q, K, V, mask=None):
    weights = normalised(hidden(scaled(Q, K), mask), axis=-2)
    return weights @ V, weights


@mistake(
    "attention",
    "Axis 1 holds the keys only when there is no leading axis. Count axes from the end.",
    edge="leading axes",
)
def softmax_along_axis_one(Q, K, V, mask=None):
    weights = normalised(hidden(scaled(Q, K), mask), axis=1)
    return weights @ V, weights


@mistake("attention", ".T reverses every axis of a batch. Exchange only the last two.", edge="leading axes")
def all_axes_reversed(Q, K, V, mask=None):
    weights = normalised(hidden(Q @ K.T / np.sqrt(Q.shape[-1]), mask))
    return weights @ V, weights


@mistake(
    "attention", "A hidden key gets the score 0, and exp(0) is 1, so it still has weight. Which score gives no weight?"
)
def scores_times_mask(Q, K, V, mask=None):
    weights = normalised(hidden(scaled(Q, K), mask, 0))
    return weights @ V, weights


@mistake("attention", "You mask after the softmax, so the weights that remain add up to less than 1. Mask the scores.")
def weights_times_mask(Q, K, V, mask=None):
    weights = hidden(normalised(scaled(Q, K)), mask, 0)
    return weights @ V, weights


@mistake("attention", "You hide the keys at which the mask is True. Those are the ones that may be attended to.")
def mask_inverted(Q, K, V, mask=None):
    weights = normalised(hidden(scaled(Q, K), None if mask is None else ~mask))
    return weights @ V, weights


@mistake("attention", "The mask has no effect on your result. Keys at which it is False must get the weight 0.")
def mask_ignored(Q, K, V, mask=None):
    weights = normalised(scaled(Q, K))
    return weights @ V, weights


@mistake(
    "attention",
    "exp overflows for a score near 1000 and vanishes near -1000. Shift each row of scores first.",
    edge="scores as large as 1000",
)
def exponentials_overflow(Q, K, V, mask=None):
    powers = np.exp(hidden(scaled(Q, K), mask))
    weights = powers / powers.sum(axis=-1, keepdims=True)
    return weights @ V, weights


@mistake(
    "attention",
    "A hidden key with a huge score makes all the other weights underflow, which leaves 0 / 0. Hide it before you shift the scores.",
    edge="hidden or not",
)
def renormalised_after_masking(Q, K, V, mask=None):
    kept = hidden(normalised(scaled(Q, K)), mask, 0)
    weights = kept / kept.sum(axis=-1, keepdims=True)
    return weights @ V, weights


@mistake(
    "attention",
    "The score that you give a hidden key is not low enough: real scores can be just as low.",
    edge="as small as -1000",
)
def hidden_score_too_high(Q, K, V, mask=None):
    weights = normalised(hidden(scaled(Q, K), mask, -1000))
    return weights @ V, weights


@mistake("attention", "You return (weights, output). The output comes first.")
def pair_reversed(Q, K, V, mask=None):
    weights = normalised(hidden(scaled(Q, K), mask))
    return weights, weights @ V


@mistake(
    "softmax_backward",
    "p(1 - p) is only the diagonal of the Jacobian. A score also moves the other weights of its row.",
)
def diagonal_only(dout, P):
    return dout * P * (1 - P)


@mistake(
    "softmax_backward",
    "You treat the softmax's denominator as a constant. It depends on every score, which gives a second term.",
)
def denominator_held_fixed(dout, P):
    return dout * P


@mistake("softmax_backward", "The term that a row shares is an average of dout under the weights P, not a plain sum.")
def shared_term_unweighted(dout, P):
    return P * (dout - dout.sum(axis=-1, keepdims=True))


@mistake(
    "softmax_backward",
    "You sum the shared term over the whole array. Each row has its own softmax, and so its own sum.",
)
def shared_by_all_rows(dout, P):
    return P * (dout - np.sum(dout * P))


@mistake(
    "softmax_backward",
    "Axis 1 runs along a row only in a matrix. Count axes from the end.",
    edge="several leading axes",
)
def shared_term_along_axis_one(dout, P):
    return P * (dout - np.sum(dout * P, axis=1, keepdims=True))


@mistake("softmax_backward", "You apply the softmax to P. It already holds the weights.")
def weights_taken_for_scores(dout, P):
    return through_softmax(dout, normalised(P))


@mistake(
    "softmax_backward",
    "You divide by the weights, and a weight may be 0. Multiply out, so that nothing is divided.",
    edge="some of which may be 0",
)
def divided_by_the_weights(dout, P):
    return P * P * (dout - np.sum(dout * P, axis=-1, keepdims=True)) / P


@mistake(
    "attention_backward",
    "dQ and dK are too large by the root of d_k. The forward pass divides by it, so the backward pass does too.",
)
def scale_not_differentiated(dout, Q, K, V, mask=None):
    P = normalised(hidden(scaled(Q, K), mask))
    dS = through_softmax(dout @ V.mT, P)
    return dS @ K, dS.mT @ Q, P.mT @ dout


@mistake(
    "attention_backward", "You multiply by the root of d_k, as if to undo the division. The slope of x / c is 1 / c."
)
def scale_multiplied(dout, Q, K, V, mask=None):
    P = normalised(hidden(scaled(Q, K), mask))
    dS = through_softmax(dout @ V.mT, P) * np.sqrt(Q.shape[-1])
    return dS @ K, dS.mT @ Q, P.mT @ dout


@mistake(
    "attention_backward",
    "You scale the gradient by the width of the values. The scores were divided by the root of d_k.",
)
def gradient_scaled_by_d_v(dout, Q, K, V, mask=None):
    P = normalised(hidden(scaled(Q, K), mask))
    dS = through_softmax(dout @ V.mT, P) / np.sqrt(V.shape[-1])
    return dS @ K, dS.mT @ Q, P.mT @ dout


@mistake("attention_backward", "dQ has the scale but dK lacks it. Both lie behind the same division.")
def keys_not_scaled(dout, Q, K, V, mask=None):
    P = normalised(hidden(scaled(Q, K), mask))
    dS = through_softmax(dout @ V.mT, P) / np.sqrt(Q.shape[-1])
    return dS @ K, dS.mT @ Q * np.sqrt(Q.shape[-1]), P.mT @ dout


@mistake(
    "attention_backward",
    "Your dV is divided by the root of d_k. The values enter after the softmax, so the scale does not lie on their path.",
)
def values_scaled(dout, Q, K, V, mask=None):
    P = normalised(hidden(scaled(Q, K), mask))
    dS = through_softmax(dout @ V.mT, P) / np.sqrt(Q.shape[-1])
    return dS @ K, dS.mT @ Q, P.mT @ dout / np.sqrt(Q.shape[-1])


@mistake(
    "attention_backward",
    "You use the gradient of the weights as the gradient of the scores. The softmax lies between them.",
)
def softmax_skipped(dout, Q, K, V, mask=None):
    P = normalised(hidden(scaled(Q, K), mask))
    dS = dout @ V.mT / np.sqrt(Q.shape[-1])
    return dS @ K, dS.mT @ Q, P.mT @ dout


@mistake(
    "attention_backward",
    "p(1 - p) is only the diagonal of the softmax's Jacobian. A score also moves the other weights of its row.",
)
def softmax_as_sigmoid(dout, Q, K, V, mask=None):
    P = normalised(hidden(scaled(Q, K), mask))
    dS = dout @ V.mT * P * (1 - P) / np.sqrt(Q.shape[-1])
    return dS @ K, dS.mT @ Q, P.mT @ dout


@mistake(
    "attention_backward", "You differentiate attention without the mask. The weights must be those of the forward pass."
)
def weights_recomputed_unmasked(dout, Q, K, V, mask=None):
    P = normalised(scaled(Q, K))
    dS = through_softmax(dout @ V.mT, P) / np.sqrt(Q.shape[-1])
    return dS @ K, dS.mT @ Q, P.mT @ dout


@mistake(
    "attention_backward",
    "exp overflows when you recompute the weights. Get them as the forward pass does.",
    edge="scores as large as 1000",
)
def weights_recomputed_unshifted(dout, Q, K, V, mask=None):
    powers = np.exp(hidden(scaled(Q, K), mask))
    P = powers / powers.sum(axis=-1, keepdims=True)
    dS = through_softmax(dout @ V.mT, P) / np.sqrt(Q.shape[-1])
    return dS @ K, dS.mT @ Q, P.mT @ dout


@mistake("attention_backward", "You recompute the weights without the scale. They must be those of the forward pass.")
def weights_recomputed_unscaled(dout, Q, K, V, mask=None):
    P = normalised(hidden(Q @ K.mT, mask))
    dS = through_softmax(dout @ V.mT, P) / np.sqrt(Q.shape[-1])
    return dS @ K, dS.mT @ Q, P.mT @ dout


@mistake(
    "attention_backward",
    "Your transpose names three axes, so it needs exactly one leading axis. Exchange the last two, however many there are.",
    edge="any number of leading axes",
)
def three_axes_assumed(dout, Q, K, V, mask=None):
    P = normalised(hidden(scaled(Q, K), mask))
    dS = through_softmax(dout @ V.transpose(0, 2, 1), P) / np.sqrt(Q.shape[-1])
    return dS @ K, dS.transpose(0, 2, 1) @ Q, P.transpose(0, 2, 1) @ dout


@mistake("attention_backward", "This is the gradient of the transpose of K. dK has the shape of K.")
def keys_gradient_transposed(dout, Q, K, V, mask=None):
    P = normalised(hidden(scaled(Q, K), mask))
    dS = through_softmax(dout @ V.mT, P) / np.sqrt(Q.shape[-1])
    return dS @ K, Q.mT @ dS, P.mT @ dout


@mistake(
    "attention_backward",
    "A key's gradient adds up over the queries, which is down a column of the scores' gradient. A transpose is missing.",
)
def scores_gradient_not_transposed(dout, Q, K, V, mask=None):
    P = normalised(hidden(scaled(Q, K), mask))
    dS = through_softmax(dout @ V.mT, P) / np.sqrt(Q.shape[-1])
    return dS @ K, dS @ Q, P.mT @ dout


@mistake(
    "split_heads",
    "The shape is right, but a reshape alone deals out whole tokens to the heads. Cut the columns, then move the heads' axis.",
)
def reshape_alone(X, num_heads):
    return X.reshape(len(X), num_heads, X.shape[1], -1)


@mistake("split_heads", "You cut the columns correctly, but the heads' axis must come before the tokens'.")
def heads_behind_tokens(X, num_heads):
    return X.reshape(*X.shape[:2], num_heads, -1)


@mistake("split_heads", "Your heads take turns column by column. A head is a block of adjacent columns.")
def interleaved_columns(X, num_heads):
    return X.reshape(*X.shape[:2], -1, num_heads).transpose(0, 3, 1, 2)


@mistake("split_heads", "Your first axis is the head. The sequences stay in front, and the heads come second.")
def heads_before_sequences(X, num_heads):
    return np.array(np.split(X, num_heads, axis=-1))


@mistake(
    "split_heads",
    "You lose an axis when its size is 1, as squeeze does. The result always has four axes.",
    edge="Any size may be 1",
)
def heads_squeezed(X, num_heads):
    return np.stack(np.split(X, num_heads, axis=-1), axis=1).squeeze()


@mistake(
    "merge_heads",
    "The shape is right, but a reshape alone joins different tokens of one head. Bring each token's heads together first.",
)
def merged_by_reshape_alone(X):
    return X.reshape(len(X), X.shape[2], -1)


@mistake("merge_heads", "Your heads take turns column by column. Each head's columns stay together.")
def merged_interleaved(X):
    return X.transpose(0, 2, 3, 1).reshape(len(X), X.shape[2], -1)


@mistake("merge_heads", "You average the heads. They are laid side by side, so that nothing is lost.")
def heads_averaged(X):
    return X.mean(axis=1)


@mistake(
    "merge_heads",
    "You lose an axis when its size is 1, as squeeze does. The result always has three axes.",
    edge="Any size may be 1",
)
def merged_and_squeezed(X):
    return np.concatenate(np.split(X, X.shape[1], axis=1), axis=-1).squeeze()


def project(X, matrices, num_heads):
    return [notebook.split_heads(X @ W, num_heads) for W in matrices]


def attend(Q, K, V, mask):
    return notebook.merge_heads(notebook.attention(Q, K, V, mask)[0])


@mistake("multi_head_attention", "You return the heads side by side. They still have to be mixed by Wo.")
def no_output_matrix(X, Wq, Wk, Wv, Wo, num_heads, mask=None):
    return attend(*project(X, (Wq, Wk, Wv), num_heads), mask)


@mistake(
    "multi_head_attention", "The mask never reaches your heads, so a token can see what it should not. Pass it on."
)
def mask_not_passed_on(X, Wq, Wk, Wv, Wo, num_heads, mask=None):
    return attend(*project(X, (Wq, Wk, Wv), num_heads), None) @ Wo


@mistake("multi_head_attention", "You build a causal mask whenever a mask is given. Use the one that is passed in.")
def always_causal(X, Wq, Wk, Wv, Wo, num_heads, mask=None):
    mask = None if mask is None else np.tri(len(mask), dtype=bool)
    return attend(*project(X, (Wq, Wk, Wv), num_heads), mask) @ Wo


@mistake(
    "multi_head_attention",
    "All your columns share one set of weights, which is a single head. Each head needs its own scores.",
)
def one_softmax_for_all_heads(X, Wq, Wk, Wv, Wo, num_heads, mask=None):
    return notebook.attention(X @ Wq, X @ Wk, X @ Wv, mask)[0] @ Wo


@mistake(
    "multi_head_attention",
    "You divide the scores by the root of D. A head's dot products have only D / num_heads terms.",
)
def scaled_by_whole_width(X, Wq, Wk, Wv, Wo, num_heads, mask=None):
    Q, K, V = project(X, (Wq, Wk, Wv), num_heads)
    return attend(Q / np.sqrt(num_heads), K, V, mask) @ Wo


@mistake("multi_head_attention", "Your scores are scaled twice. `attention` already divides by the root of d_k.")
def scaled_twice(X, Wq, Wk, Wv, Wo, num_heads, mask=None):
    Q, K, V = project(X, (Wq, Wk, Wv), num_heads)
    return attend(Q / np.sqrt(Q.shape[-1]), K, V, mask) @ Wo


@mistake("multi_head_attention", "Your queries come from Wk and your keys from Wq, which transposes the scores.")
def queries_and_keys_exchanged(X, Wq, Wk, Wv, Wo, num_heads, mask=None):
    return attend(*project(X, (Wk, Wq, Wv), num_heads), mask) @ Wo


@mistake(
    "multi_head_attention",
    "You multiply by the transposes of the matrices. Tokens are rows here, and each matrix is used as it is.",
)
def matrices_transposed(X, Wq, Wk, Wv, Wo, num_heads, mask=None):
    return attend(*project(X, (Wq.T, Wk.T, Wv.T), num_heads), mask) @ Wo.T


@mistake(
    "multi_head_attention",
    "You make the heads with a reshape alone, which mixes up tokens. Use `split_heads` and `merge_heads`.",
)
def heads_by_reshape_alone(X, Wq, Wk, Wv, Wo, num_heads, mask=None):
    Q, K, V = ((X @ W).reshape(len(X), num_heads, X.shape[1], -1) for W in (Wq, Wk, Wv))
    return notebook.attention(Q, K, V, mask)[0].reshape(X.shape) @ Wo


@mistake(
    "multi_head_attention",
    "You lose an axis when its size is 1, as squeeze does. The result has the shape of X.",
    edge="N or T may be 1",
)
def output_squeezed(X, Wq, Wk, Wv, Wo, num_heads, mask=None):
    return attend(*project(X, (Wq, Wk, Wv), num_heads), mask).squeeze() @ Wo


@mistake("lead_for_weight", "This holds for two keys. Every other key adds a term to the denominator.")
def one_rival_only(p, num_keys):
    return np.log(p / (1 - p))


@mistake("lead_for_weight", "You count num_keys rivals. The leader is one of the num_keys.")
def leader_among_its_rivals(p, num_keys):
    return np.log(num_keys * p / (1 - p))


@mistake(
    "lead_for_weight", "This is the ratio of the leader's weight to a rival's. The lead is a difference of scores."
)
def ratio_for_lead(p, num_keys):
    return (num_keys - 1) * p / (1 - p)


@mistake("lead_for_weight", "Your denominator holds only the rivals. The leader's own exponential belongs there too.")
def leader_not_in_the_denominator(p, num_keys):
    return np.log((num_keys - 1) * p)


@mistake("lead_for_weight", "The sign is reversed. A larger weight needs a larger lead.")
def lead_reversed(p, num_keys):
    return -np.log((num_keys - 1) * p / (1 - p))


@mistake("score_variance", "Each term is a product of two random entries, and both bring their variance.")
def one_factor_random(d, var):
    return d * var


@mistake("score_variance", "This holds when var is 1. Work out the variance of one term for any var.")
def unit_variance_only(d, var):
    return d


@mistake("score_variance", "This is the standard deviation. The exercise asks for the variance.")
def deviation_of_the_score(d, var):
    return np.sqrt(d) * var


@mistake(
    "score_variance", "This is the variance of d times one term. The d terms are independent, so their variances add."
)
def terms_move_together(d, var):
    return d**2 * var**2


@mistake("score_variance", "Variances add for a sum. For a product, take the expectation of its square.")
def variances_of_factors_added(d, var):
    return 2 * d * var


@mistake(
    "score_variance",
    "This is the variance of one term, or of the score after scaling. The exercise asks for the plain dot product.",
)
def already_scaled(d, var):
    return var**2


@mistake("score_variance", "You square var to get an entry's variance, but it is that already.")
def var_taken_for_a_deviation(d, var):
    return d * var**4

from collections import Counter

import numpy as np

from chalkgrad.catalogue import mistake, notebook


@mistake(
    "split_indices",
    "Your indices come in their order. Shuffle them first, since files are often sorted. If you call "
    "rng.permutation, note that it returns a shuffled copy.",
)
def not_shuffled(n, sizes, rng):
    return np.split(np.arange(n), np.cumsum(sizes))[:-1]


@mistake("split_indices", "You draw each part on its own, so the parts can share indices. Shuffle once, then cut.")
def drawn_separately(n, sizes, rng):
    return [rng.choice(n, size, replace=False) for size in sizes]


@mistake("split_indices", "Every part starts at the front of the shuffle. Start each where the last one ended.")
def all_from_the_front(n, sizes, rng):
    order = rng.permutation(n)
    return [order[:size] for size in sizes]


@mistake("split_indices", "You make your own generator, so every split is the same. Use the one that you are given.")
def own_generator(n, sizes, rng):
    return np.split(np.random.default_rng(0).permutation(n), np.cumsum(sizes))[:-1]


@mistake("split_indices", "Your last part takes all that is left. It has a size of its own.", edge="less than n")
def last_takes_the_rest(n, sizes, rng):
    return np.split(rng.permutation(n), np.cumsum(sizes)[:-1])


@mistake(
    "split_indices",
    "You use only the indices below sum(sizes), so the last examples are never drawn. Shuffle all n, then cut.",
    edge="less than n",
)
def only_the_first_shuffled(n, sizes, rng):
    return np.split(rng.permutation(sum(sizes)), np.cumsum(sizes))[:-1]


def ranked(X_train, X):
    return np.argsort(np.sum((X[:, None] - X_train) ** 2, axis=2), axis=1, kind="stable")


def winners(labels):
    return np.array([np.bincount(row).argmax() for row in labels])


@mistake("knn_predict", "Your votes come from the k farthest rows. If you sort the distances, the smallest come first.")
def farthest(X_train, y_train, X, k):
    return winners(y_train[ranked(X_train, X)[:, -k:]])


@mistake("knn_predict", "You round the mean of the labels. Labels are names: 0 and 2 do not average to 1. Count them.")
def labels_averaged(X_train, y_train, X, k):
    return np.round(y_train[ranked(X_train, X)[:, :k]].mean(axis=1)).astype(int)


@mistake("knn_predict", "You skip the nearest row. X is a separate set, so that row is a true neighbour.")
def nearest_skipped(X_train, y_train, X, k):
    return winners(y_train[ranked(X_train, X)[:, 1 : k + 1]])


@mistake("knn_predict", "You add the absolute differences. The Euclidean distance adds their squares.")
def city_blocks(X_train, y_train, X, k):
    return winners(y_train[np.argsort(np.abs(X[:, None] - X_train).sum(axis=2), axis=1, kind="stable")[:, :k]])


@mistake("knn_predict", "With equal votes you give the label met first. The lowest must win.", edge="equal votes")
def first_label_met(X_train, y_train, X, k):
    return np.array([Counter(row).most_common(1)[0][0] for row in y_train[ranked(X_train, X)[:, :k]]])


@mistake("knn_predict", "At equal distances you prefer the lower label, not the earlier row.", edge="equal distances")
def sorted_with_the_labels(X_train, y_train, X, k):
    pairs = [sorted(zip(np.sum((x - X_train) ** 2, axis=1), y_train))[:k] for x in X]
    return winners([[label for _, label in row] for row in pairs])


@mistake(
    "knn_predict",
    "At equal distances you do not always take the earlier row. One cause is a sort that is not stable: "
    'np.argsort keeps ties in order only with kind="stable", and np.argpartition does not promise to.',
    edge="equal distances",
)
def ties_out_of_order(X_train, y_train, X, k):
    # The order reversed stands for any unstable sort, and is the same on every processor.
    return winners(y_train[::-1][ranked(X_train[::-1], X)[:, :k]])


def errors_of(X_train, y_train, X, y, candidates):
    return [np.mean(notebook.knn_predict(X_train, y_train, X, k) != y) for k in candidates]


@mistake("choose_k", "This is the winner's position in the list. Give the candidate itself.")
def position(X_train, y_train, X_val, y_val, candidates):
    return np.argmin(errors_of(X_train, y_train, X_val, y_val, candidates))


@mistake("choose_k", "You measure the error on the training set, where each row is its own neighbour.")
def training_error(X_train, y_train, X_val, y_val, candidates):
    return candidates[np.argmin(errors_of(X_train, y_train, X_train, y_train, candidates))]


@mistake("choose_k", "You choose the worst candidate. Take the least error, or the greatest accuracy.")
def worst(X_train, y_train, X_val, y_val, candidates):
    return candidates[np.argmax(errors_of(X_train, y_train, X_val, y_val, candidates))]


@mistake("choose_k", "In a tie you give the smallest candidate. Give the first in the list.", edge="tie")
def smallest_of_a_tie(X_train, y_train, X_val, y_val, candidates):
    return min(zip(errors_of(X_train, y_train, X_val, y_val, candidates), candidates))[1]


@mistake("choose_k", "In a tie you give the last candidate. Only a lower error should replace the best.", edge="tie")
def last_of_a_tie(X_train, y_train, X_val, y_val, candidates):
    return candidates[::-1][np.argmin(errors_of(X_train, y_train, X_val, y_val, candidates)[::-1])]


@mistake("choose_k", "You subtract labels, so some errors count more. Count each as one.", edge="more than two classes")
def labels_subtracted(X_train, y_train, X_val, y_val, candidates):
    return min(candidates, key=lambda k: np.abs(notebook.knn_predict(X_train, y_train, X_val, k) - y_val).sum())


@mistake("choose_k", "Your own vote can only give 0 or 1. Let knn_predict count.", edge="more than two classes")
def two_class_vote(X_train, y_train, X_val, y_val, candidates):
    labels = y_train[ranked(X_train, X_val)]
    return min(candidates, key=lambda k: np.sum((labels[:, :k].mean(axis=1) > 0.5) != y_val))


@mistake("holdout_size", "That covers a miss in one direction. The bound for both has a factor of 2 in front.")
def one_sided(eps, delta, models):
    return np.log(models / delta) / (2 * eps**2)


@mistake("holdout_size", "That is enough for one model. The union bound adds up the chances of all of them.")
def one_model(eps, delta, models):
    return np.log(2 / delta) / (2 * eps**2)


@mistake("holdout_size", "The number of models multiplies the chance, not n. They all share one held-out set.")
def a_set_for_each(eps, delta, models):
    return models * np.log(2 / delta) / (2 * eps**2)


@mistake("holdout_size", "Your n is negative. The exponent has a minus sign, which turns the fraction in the log over.")
def sign_lost(eps, delta, models):
    return np.log(delta / (2 * models)) / (2 * eps**2)


@mistake("shell_share", "That is the share of the core. The shell is the rest.")
def the_core(d, eps):
    return (1 - eps) ** d


@mistake("shell_share", "That is a ball of radius eps at the centre. The shell lies outside the radius 1 - eps.")
def small_ball(d, eps):
    return eps**d


@mistake(
    "shell_share", "That takes away a core of radius eps. It is the shell that is eps thick, and the core has the rest."
)
def core_of_radius_eps(d, eps):
    return 1 - eps**d


@mistake("shell_share", "Surface times thickness is only an approximation, and can pass 1. Take the core away exactly.")
def thin_shell(d, eps):
    return d * eps


@mistake(
    "intrinsic_dimension",
    "Stretching a ball multiplies its volume once for each dimension, so d is an exponent and not a factor.",
)
def volume_taken_as_linear(near, far, stretch):
    return far / (near * stretch)


@mistake("intrinsic_dimension", "This is right only if the radius doubles. It grows by the factor stretch.")
def radius_always_doubled(near, far, stretch):
    return np.log2(far / near)


@mistake("intrinsic_dimension", "Your dimension is negative. The larger ball holds the larger count.")
def counts_upside_down(near, far, stretch):
    return np.log(near / far) / np.log(stretch)

import numpy as np

from chalkgrad.catalogue import alternative, notebook


@alternative("linear_probe")
def in_the_dual(Z, labels, num_classes, lam):
    return Z.T @ np.linalg.inv(Z @ Z.T + lam * np.eye(len(Z))) @ (labels[:, None] == np.arange(num_classes))


@alternative("multitask_gradients")
def example_by_example(W, heads, inputs, targets, weights):
    dW, dheads = np.zeros(W.shape), [np.zeros(U.shape) for U in heads]
    for k, U in enumerate(heads):
        for x, y in zip(inputs[k], targets[k]):
            error = (np.tanh(x @ W) @ U - y) * weights[k] / len(inputs[k])
            dheads[k] += np.outer(np.tanh(x @ W), error)
            dW += np.outer(x, U @ error / np.cosh(x @ W) ** 2)
    return dW, tuple(dheads)


@alternative("lora_forward")
def rank_by_rank(X, W, A, B, scale):
    return np.dot(X, W) + sum(np.outer(X @ a, scale * b) for a, b in zip(A.T, B))


@alternative("lora_backward")
def through_the_merged_layer(dout, X, W, A, B, scale):
    G = X.T @ dout
    return dout @ (W + scale * A @ B).T, scale * G @ B.T, scale * A.T @ G


@alternative("distillation")
def cross_entropy_less_entropy(logits, teacher_logits, temperature):
    log_q, log_p = (notebook.log_softmax(each / temperature) for each in (logits, teacher_logits))
    p = np.exp(log_p)
    divergences = np.einsum("nk,nk->n", p, log_p) - np.einsum("nk,nk->n", p, log_q)
    return float(divergences.mean() * temperature**2), (np.exp(log_q) - p) / (len(p) / temperature)


@alternative("dpo_loss")
def as_a_softmax_of_rewards(log_probs, reference_log_probs, beta):
    return -notebook.log_softmax(beta * (log_probs - reference_log_probs))[:, 0].mean()

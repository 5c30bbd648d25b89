import numpy as np

from chalkgrad.catalogue import alternative, notebook


@alternative("alpha_bars")
def through_logs(betas):
    return np.exp(np.cumsum(np.log1p(-betas)))


@alternative("add_noise")
def row_by_row(x0, noise, alpha_bar):
    return [a**0.5 * x + (1 - a) ** 0.5 * e for x, e, a in zip(x0, noise, alpha_bar)]


@alternative("noise_loss")
def through_norms(predicted, noise):
    return np.mean(np.linalg.norm(noise - predicted, axis=1) ** 2), (noise - predicted) * (-2 / noise.shape[0])


@alternative("estimate_clean")
def term_by_term(x, predicted, alpha_bar):
    return (x.T * alpha_bar**-0.5 - predicted.T * np.sqrt(1 / alpha_bar - 1)).T


@alternative("reverse_step")
def between_the_estimate_and_x(x, predicted, beta, alpha_bar, noise):
    clean, before = notebook.estimate_clean(x, predicted, np.full(len(x), alpha_bar)), alpha_bar / (1 - beta)
    return (before**0.5 * beta * clean + (1 - beta) ** 0.5 * (1 - before) * x) / (1 - alpha_bar) + beta**0.5 * noise


@alternative("sample")
def counting_down(predict, x, betas, noises):
    path = [x]
    for t in range(len(betas), 0, -1):
        beta, alpha_bar = betas[t - 1], np.prod(1 - betas[:t])
        x = (x - beta / np.sqrt(1 - alpha_bar) * predict(x, alpha_bar)) / np.sqrt(1 - beta)
        if t > 1:
            x = x + np.sqrt(beta) * noises[t - 1]
        path.append(x)
    return path


@alternative("guided_noise")
def as_a_blend(unlabelled, labelled, strength):
    return (1 - strength) * unlabelled + strength * labelled

import numpy as np

from chalkgrad.catalogue import mistake, notebook


@mistake("alpha_bars", "These are the factors of single steps. Each alpha bar is the product of all of them so far.")
def single_steps(betas):
    return 1 - betas


@mistake("alpha_bars", "You multiply the betas, and then subtract from 1. The factors are the 1 - beta.")
def subtracted_last(betas):
    return 1 - np.cumprod(betas)


@mistake("alpha_bars", "You give the factor that multiplies x0. Alpha bar is its square.")
def with_the_root(betas):
    return np.sqrt(np.cumprod(1 - betas))


@mistake("add_noise", "You take no square roots. Multiplying by a number multiplies the variance by its square.")
def no_roots(x0, noise, alpha_bar):
    return alpha_bar[:, None] * x0 + (1 - alpha_bar[:, None]) * noise


@mistake("add_noise", "You multiply the noise by the variance that it should have. It needs the standard deviation.")
def variance_for_deviation(x0, noise, alpha_bar):
    return np.sqrt(alpha_bar[:, None]) * x0 + (1 - alpha_bar[:, None]) * noise


@mistake("add_noise", "Your two factors add up to 1. It is their squares that should.")
def factors_add_to_one(x0, noise, alpha_bar):
    return np.sqrt(alpha_bar[:, None]) * x0 + (1 - np.sqrt(alpha_bar[:, None])) * noise


@mistake("add_noise", "Your two factors have changed places. An alpha bar of 1 leaves the example clean.")
def factors_swapped(x0, noise, alpha_bar):
    return np.sqrt(1 - alpha_bar[:, None]) * x0 + np.sqrt(alpha_bar[:, None]) * noise


@mistake(
    "add_noise", "Your alpha bars run along the columns, as an array of shape (N,) broadcasts. Each belongs to a row."
)
def along_the_columns(x0, noise, alpha_bar):
    return np.sqrt(alpha_bar) * x0 + np.sqrt(1 - alpha_bar) * noise


@mistake("noise_loss", "You average over the features too. A squared distance is their sum.")
def mean_of_all(predicted, noise):
    return np.mean((predicted - noise) ** 2), 2 * (predicted - noise) / noise.size


@mistake("noise_loss", "Your loss is a mean over the examples, but your gradient is that of their sum.")
def gradient_of_the_sum(predicted, noise):
    return np.sum((predicted - noise) ** 2) / len(noise), 2 * (predicted - noise)


@mistake("noise_loss", "Your gradient is half of what it should be. This loss has no 1/2 to cancel the square's 2.")
def two_lost(predicted, noise):
    return np.sum((predicted - noise) ** 2) / len(noise), (predicted - noise) / len(noise)


@mistake("noise_loss", "Your gradient has the wrong sign. It is the gradient in the guess, and not in the true noise.")
def in_the_noise(predicted, noise):
    return np.sum((predicted - noise) ** 2) / len(noise), 2 * (noise - predicted) / len(noise)


@mistake("estimate_clean", "You take out the noise, but leave the example faded.")
def still_faded(x, predicted, alpha_bar):
    return x - np.sqrt(1 - alpha_bar[:, None]) * predicted


@mistake("estimate_clean", "You undo the fading of x alone. The division applies to the noise's term too.")
def only_x_divided(x, predicted, alpha_bar):
    return x / np.sqrt(alpha_bar[:, None]) - np.sqrt(1 - alpha_bar[:, None]) * predicted


@mistake("estimate_clean", "You take out the whole guess. The noise was scaled before it was added.")
def whole_guess(x, predicted, alpha_bar):
    return (x - predicted) / np.sqrt(alpha_bar[:, None])


@mistake(
    "best_noise_guess", "That is right only for data with no spread. Their own variance, faded, is part of x_t's too."
)
def data_at_one_point(x, alpha_bar, mean, var):
    return (x - np.sqrt(alpha_bar) * mean) / np.sqrt(1 - alpha_bar)


@mistake("best_noise_guess", "That is the score. Turn it into a guess at the noise.")
def the_score(x, alpha_bar, mean, var):
    return -(x - np.sqrt(alpha_bar) * mean) / (alpha_bar * var + 1 - alpha_bar)


@mistake("best_noise_guess", "You measure x from the clean data's mean. The forward process shrinks that too.")
def mean_not_faded(x, alpha_bar, mean, var):
    return np.sqrt(1 - alpha_bar) * (x - mean) / (alpha_bar * var + 1 - alpha_bar)


@mistake("reverse_step", "You step along the guessed noise, which is downhill. The score points against it.")
def downhill(x, predicted, beta, alpha_bar, noise):
    return (x + beta * predicted / np.sqrt(1 - alpha_bar)) / np.sqrt(1 - beta) + np.sqrt(beta) * noise


@mistake("reverse_step", "You take minus the guess for the score. They also differ by a factor.")
def guess_for_score(x, predicted, beta, alpha_bar, noise):
    return (x - beta * predicted) / np.sqrt(1 - beta) + np.sqrt(beta) * noise


@mistake("reverse_step", "You undo the shrinking of all the steps so far. Undo only this one's.")
def all_the_shrinking(x, predicted, beta, alpha_bar, noise):
    return (x - beta * predicted / np.sqrt(1 - alpha_bar)) / np.sqrt(alpha_bar) + np.sqrt(beta) * noise


@mistake(
    "reverse_step", "Your mean is right, but you multiply the noise by its variance. It needs the standard deviation."
)
def noise_times_beta(x, predicted, beta, alpha_bar, noise):
    return (x - beta * predicted / np.sqrt(1 - alpha_bar)) / np.sqrt(1 - beta) + beta * noise


@mistake("informed_variance", "That is the precision, which is 1 over the variance.")
def the_precision(beta, alpha_bar_before):
    return (1 - beta) / beta + 1 / (1 - alpha_bar_before)


@mistake("informed_variance", "You forget that the step shrinks x_(t-1). That factor is squared along with it.")
def no_shrinking(beta, alpha_bar_before):
    return 1 / (1 / beta + 1 / (1 - alpha_bar_before))


@mistake("informed_variance", "That uses x_t alone. Knowing x_0 adds a second term to the exponent.")
def one_factor(beta, alpha_bar_before):
    return beta / (1 - beta)


@mistake(
    "kl_weight",
    "That multiplies the error in the squared distance between the means. The KL divergence also divides it.",
)
def distance_only(beta, alpha_bar):
    return beta**2 / ((1 - beta) * (1 - alpha_bar))


@mistake("kl_weight", "You divide by the variance once. The KL divergence divides by twice the variance.")
def half_lost(beta, alpha_bar):
    return beta / ((1 - beta) * (1 - alpha_bar))


@mistake("kl_weight", "You leave out the denominator of the mean, which undoes the shrinking. It scales the error too.")
def denominator_lost(beta, alpha_bar):
    return beta / (2 * (1 - alpha_bar))


def walked(predict, x, betas, levels, noises, quiet_end=True):
    """The path through these steps, in the order in which they are given."""
    path = [x]
    for count, (beta, level, noise) in enumerate(zip(betas, levels, noises), start=1):
        loudness = 0 if quiet_end and count == len(betas) else 1
        path.append(notebook.reverse_step(path[-1], predict(path[-1], level), beta, level, loudness * noise))
    return np.array(path)


def backward(betas, noises):
    return betas[::-1], np.cumprod(1 - betas)[::-1], noises[::-1]


@mistake("sample", "You take the steps from 1 up to T. Sampling starts at the noisiest, and works down.")
def upward(predict, x, betas, noises):
    return walked(predict, x, betas, np.cumprod(1 - betas), noises, quiet_end=False)


@mistake("sample", "Your path lacks its start, x_T.")
def start_left_out(predict, x, betas, noises):
    return walked(predict, x, *backward(betas, noises))[1:]


@mistake("sample", "You reverse the betas before you form the alpha bars. Those always build up from step 1.")
def levels_from_the_end(predict, x, betas, noises):
    return walked(predict, x, betas[::-1], np.cumprod(1 - betas[::-1]), noises[::-1])


@mistake("sample", "You ask the network about the starting points at every step. Show it where they are now.")
def asks_about_the_start(predict, x, betas, noises):
    return walked(lambda _, level: predict(x, level), x, *backward(betas, noises))


@mistake("sample", "You add noise in the last step too, where nothing can clean it up.", edge="the last step")
def noisy_end(predict, x, betas, noises):
    return walked(predict, x, *backward(betas, noises), quiet_end=False)


@mistake(
    "guided_noise",
    "You start from the labelled guess, which adds 1 to the strength. At 0, the label must have no effect.",
)
def from_the_labelled(unlabelled, labelled, strength):
    return labelled + strength * (labelled - unlabelled)


@mistake(
    "guided_noise", "You add a multiple of the labelled guess. The strength multiplies only what the label changes."
)
def not_the_difference(unlabelled, labelled, strength):
    return unlabelled + strength * labelled

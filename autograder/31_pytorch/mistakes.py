import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

from chalkgrad.catalogue import mistake


@mistake(
    "to_tensors",
    "Your y shares the array's memory when the labels are int64 already, since a conversion then copies nothing.",
    edge="whatever their types",
)
def shared_labels(images, labels):
    return torch.from_numpy(images).float().flatten(1) / 16, torch.from_numpy(labels).long()


@mistake("to_tensors", "You divide by 255, as for a photograph. These pixels run from 0 to 16.")
def scaled_as_bytes(images, labels):
    return torch.tensor(images, dtype=torch.float32).flatten(1) / 255, torch.tensor(labels, dtype=torch.int64)


@mistake("value_and_grad", "Your value is still a tensor, which keeps its graph alive. `.item()` gives the number.")
def value_as_a_tensor(f, *tensors):
    leaves = [tensor.detach().requires_grad_() for tensor in tensors]
    output = f(*leaves)
    return output, list(torch.autograd.grad(output, leaves, materialize_grads=True))


@mistake("value_and_grad", "You mark the caller's own tensors, and `backward` adds to their `.grad`. Make new leaves.")
def on_the_callers_tensors(f, *tensors):
    output = f(*[tensor.requires_grad_() for tensor in tensors])
    output.backward()
    return output.item(), [torch.zeros_like(each) if each.grad is None else each.grad for each in tensors]


@mistake("value_and_grad", "A clone of a marked tensor is no leaf: its gradient flows on, into the original's `.grad`.")
def cloned_in_the_graph(f, *tensors):
    copies = [tensor.clone().requires_grad_() for tensor in tensors]
    output = f(*copies)
    output.backward()
    return output.item(), [each.grad if each.is_leaf and each.grad is not None else 0 * each for each in copies]


@mistake("value_and_grad", "`backward` never reaches an unused leaf, so its `.grad` stays None.", edge="unused tensor")
def none_for_the_unused(f, *tensors):
    leaves = [tensor.detach().requires_grad_() for tensor in tensors]
    output = f(*leaves)
    output.backward()
    return output.item(), [leaf.grad for leaf in leaves]


@mistake("uncleared_step", "That is gradient descent. Here `w.grad` still holds all that made the last move.")
def cleared(previous, w, c, lr):
    return w - lr * c * w


@mistake(
    "uncleared_step", "You keep two gradients, which is right for the second step only. `w.grad` holds all of them."
)
def last_two_gradients(previous, w, c, lr):
    return w - lr * c * (w + previous)


@mistake("uncleared_step", "You undo the last move. The gradients that made it are still there, and make it again.")
def last_move_reversed(previous, w, c, lr):
    return previous - lr * c * w


@mistake("uncleared_step", "The new gradient is taken at w. The one at `previous` is already in `w.grad`.")
def gradient_at_previous(previous, w, c, lr):
    return 2 * w - previous - lr * c * previous


@mistake("Sign", "`torch.sign` gives 0 at 0, which is a third value. Ours gives +1 there.", edge="exactly 0")
class ThreeValues:
    @staticmethod
    def forward(ctx, x, h):
        ctx.save_for_backward(x)
        ctx.h = h
        return torch.sign(x)


@mistake("Sign", "You return the slope alone. A pullback multiplies it by the gradient that arrives.")
class SlopeAlone:
    @staticmethod
    def backward(ctx, grad):
        return (ctx.saved_tensors[0].abs() < ctx.h) / ctx.h, None


@mistake("Sign", "Your box includes its two ends. At the ramp's corners we take the slope as 0.", edge="exactly -h")
class CornersIncluded:
    @staticmethod
    def backward(ctx, grad):
        return grad * (ctx.saved_tensors[0].abs() <= ctx.h) / ctx.h, None


@mistake("gaussian_sign_slope", "That is the slope of the probability of +1. The sign's mean runs from -1 to +1.")
def of_the_probability(x, sigma):
    return np.exp(-(x**2) / (2 * sigma**2)) / np.sqrt(2 * np.pi * sigma**2)


@mistake("gaussian_sign_slope", "The probability depends on x / sigma, so the chain rule brings another factor.")
def no_inner_derivative(x, sigma):
    return np.sqrt(2 / np.pi) * np.exp(-(x**2) / (2 * sigma**2))


@mistake("MLP", "Your layers run, but are not in the tree, so no optimizer would get them. Are they in a Python list?")
class InAList:
    def __init__(self, sizes, between):
        super().__init__()
        self.layers = [nn.Linear(sizes[0], sizes[1])]
        for width, following in zip(sizes[1:], sizes[2:]):
            self.layers += [between(width), nn.Linear(width, following)]

    def forward(self, X):
        for layer in self.layers:
            X = layer(X)
        return X


@mistake("MLP", "A module follows your last layer too. The logits must come straight from a linear layer.")
class AfterTheLast:
    def __init__(self, sizes, between):
        super().__init__()
        self.layers = nn.Sequential()
        for inputs, width in zip(sizes, sizes[1:]):
            self.layers.extend([nn.Linear(inputs, width), between(width)])


@mistake("Centre", "Your running mean joins the graph, and so keeps every batch's graph alive.")
class BufferInTheGraph:
    def forward(self, X):
        if not self.training:
            return X - self.running_mean + self.shift
        self.running_mean = self.running_mean + self.rate * (X.mean(dim=0) - self.running_mean)
        return X - X.mean(dim=0) + self.shift


@mistake(
    "Centre", "No gradient flows through the mean that you subtract. Only the buffer's update is outside the graph."
)
class MeanOutsideTheGraph:
    def forward(self, X):
        if not self.training:
            return X - self.running_mean + self.shift
        mean = X.detach().mean(dim=0)
        self.running_mean += self.rate * (mean - self.running_mean)
        return X - mean + self.shift


@mistake("Centre", "Your two weights are swapped. The batch's mean gets `rate`, and the old running mean the rest.")
class WeightsSwapped:
    def forward(self, X):
        if not self.training:
            return X - self.running_mean + self.shift
        self.running_mean = self.rate * self.running_mean + (1 - self.rate) * X.detach().mean(dim=0)
        return X - X.mean(dim=0) + self.shift


@mistake("Centre", "Your running mean is a plain attribute, so a saved model would lose it. It must be a buffer.")
class PlainAttribute:
    def __init__(self, width, rate):
        super().__init__()
        self.rate, self.shift, self.running_mean = rate, nn.Parameter(torch.zeros(width)), torch.zeros(width)


@mistake(
    "Centre", "Your `shift` is not in `parameters()`, so no optimizer gets it. `requires_grad` alone is not enough."
)
class ShiftOnlyMarked:
    def __init__(self, width, rate):
        super().__init__()
        self.rate, self.shift = rate, torch.zeros(width, requires_grad=True)
        self.register_buffer("running_mean", torch.zeros(width))


@mistake("Centre", "Your layer always acts as in training. The flag is `self.training`. `self.train` is a method.")
class AlwaysTraining:
    def forward(self, X):
        self.running_mean += self.rate * (X.detach().mean(dim=0) - self.running_mean)
        return X - X.mean(dim=0) + self.shift


@mistake("mode_gap", "That is for a batch of n random examples. One of them is the fixed x.")
def all_random(x, mu, v, n):
    return v / n


@mistake(
    "mode_gap", "That is the variance alone. x pulls the batch's mean towards itself, so the mean difference is not 0."
)
def variance_alone(x, mu, v, n):
    return (n - 1) * v / n**2


@mistake("mode_gap", "Your variance is that of n random examples. x is fixed, so only the others vary.")
def fixed_example_varies(x, mu, v, n):
    return ((x - mu) / n) ** 2 + v / n


@mistake("mode_gap", "x has the weight 1 / n in the batch's mean, and that weight is squared too.")
def weight_not_squared(x, mu, v, n):
    return (x - mu) ** 2 / n + (n - 1) * v / n**2


@mistake(
    "train_step",
    "A model that was last evaluated stays in evaluation mode until you change that.",
    edge="evaluation mode",
)
def mode_as_it_came(model, optimizer, X, y):
    optimizer.zero_grad()
    loss = F.cross_entropy(model(X), y)
    loss.backward()
    optimizer.step()
    return loss.item()


@mistake(
    "train_step",
    "Your step uses the gradients that the model came with. Nothing clears them before `backward`.",
    edge="old gradients",
)
def cleared_afterwards(model, optimizer, X, y):
    loss = F.cross_entropy(model.train()(X), y)
    loss.backward()
    optimizer.step()
    optimizer.zero_grad()
    return loss.item()


@mistake("train_step", "The softmax is taken twice: `F.cross_entropy` takes it too.")
def softmax_twice(model, optimizer, X, y):
    optimizer.zero_grad()
    loss = F.cross_entropy(model.train()(X).softmax(dim=1), y)
    loss.backward()
    optimizer.step()
    return loss.item()


def measures(logits, y):
    return F.cross_entropy(logits, y).item(), (logits.argmax(dim=1) == y).float().mean().item()


def overall(model, batches):
    return measures(model(torch.cat([X for X, _ in batches])), torch.cat([y for _, y in batches]))


@mistake(
    "evaluate", "You average the batches' means, so an example in a short batch counts for more.", edge="unequal sizes"
)
def mean_of_means(model, batches):
    was_training = model.training
    with torch.no_grad():
        loss, accuracy = np.mean([measures(model.eval()(X), y) for X, y in batches], axis=0)
    model.train(was_training)
    return float(loss), float(accuracy)


@mistake("evaluate", "`no_grad` stops the recording, but does not change the mode. Dropout would still drop units.")
def no_grad_alone(model, batches):
    with torch.no_grad():
        return overall(model, batches)


@mistake("evaluate", "`eval()` changes the mode, but autograd still records a graph.")
def eval_alone(model, batches):
    was_training = model.training
    result = overall(model.eval(), batches)
    model.train(was_training)
    return result


@mistake("evaluate", "You always end in training mode. A model that came in evaluation mode must stay in it.")
def always_back_to_training(model, batches):
    with torch.no_grad():
        result = overall(model.eval(), batches)
    model.train()
    return result

import torch
import torch.nn.functional as F
from torch import nn

from chalkgrad.catalogue import alternative


@alternative("to_tensors")
def converted_in_numpy(images, labels):
    return torch.from_numpy(images.reshape(len(images), -1) / 16).float(), torch.from_numpy(labels.astype("int64"))


@alternative("value_and_grad")
def without_backward(f, *tensors):
    leaves = [tensor.detach().clone().requires_grad_() for tensor in tensors]
    output = f(*leaves)
    return output.item(), torch.autograd.grad(output, leaves, materialize_grads=True)


@alternative("Sign")
class SlopeSavedEarly:
    @staticmethod
    def forward(ctx, x, h):
        ctx.save_for_backward(((-h < x) & (x < h)).to(x.dtype) / h)
        return 2 * (x >= 0).to(x.dtype) - 1

    @staticmethod
    def backward(ctx, grad):
        return grad * ctx.saved_tensors[0], None


@alternative("MLP")
class InTwoLists:
    def __init__(self, sizes, between):
        super().__init__()
        self.linears = nn.ModuleList(nn.Linear(*pair) for pair in zip(sizes, sizes[1:]))
        self.others = nn.ModuleList(map(between, sizes[1:-1]))

    def forward(self, X):
        for linear, other in zip(self.linears, self.others):
            X = other(linear(X))
        return self.linears[-1](X)


@alternative("Centre")
class WithANewBuffer:
    def forward(self, X):
        mean = X.mean(0) if self.training else self.running_mean
        if self.training:
            with torch.no_grad():
                self.running_mean = (1 - self.rate) * self.running_mean + self.rate * mean
        return self.shift + X - mean


@alternative("train_step")
def cleared_just_in_time(model, optimizer, X, y):
    loss = -model.train()(X).log_softmax(dim=1)[range(len(y)), y].mean()
    model.zero_grad()
    loss.backward()
    optimizer.step()
    return float(loss.detach())


@alternative("evaluate")
def by_running_totals(model, batches):
    was_training, loss, right, count = model.training, 0, 0, 0
    model.eval()
    with torch.inference_mode():
        for X, y in batches:
            loss += F.cross_entropy(model(X), y, reduction="sum").item()
            right += (model(X).argmax(1) == y).sum().item()
            count += len(y)
    model.train(was_training)
    return loss / count, right / count

import numpy as np
import torch
from torch import nn

from chalkgrad.checks import agrees, formula, scenario

PACKAGES = ["torch"]


def normal(*shape, dtype=torch.float32):
    return lambda rng: torch.tensor(rng.normal(size=shape), dtype=dtype)


def images(count=3, dtype=float):
    return lambda rng: rng.integers(1, 17, size=(count, 2, 4)).astype(dtype)


def labels(count=3, dtype=float):
    return lambda rng: rng.integers(10, size=count).astype(dtype)


@scenario
def types_and_memory(notebook, images, labels):
    """Gives float32 and int64 tensors, which share no memory with the arrays"""
    images, labels = images.copy(), labels.copy()
    X, y = notebook.to_tensors(images, labels)
    before = float(X.sum())
    images += 1
    labels += 1
    # The other grader judges X's values, so that a wrong scale or order is charged once.
    return {
        "types": f"{X.dtype}, {y.dtype}",
        "y after the array changed": y,
        "X changes with the array": float(X.sum()) != before,
    }


test_to_tensors = agrees(
    "to_tensors",
    points=1,
    images=images(),
    y=labels(),
    edges={"one image": {"images": images(1), "y": labels(1)}},
)
test_types_and_memory = agrees(
    "to_tensors",
    points=1,
    through=types_and_memory,
    images=images(),
    y=labels(),
    edges={"arrays that have those types already": {"images": images(dtype=np.float32), "y": labels(dtype=np.int64)}},
)


@scenario
def type_of(value):
    return "float" if isinstance(value, float) else type(value).__name__


@scenario
def differentiated(notebook, A, b, uses_b, old_grad):
    """Gives the value, and the gradient in each tensor"""
    A, b = A.clone(), b.clone()
    if old_grad:
        A.requires_grad_().grad = torch.ones_like(A)
    value, gradients = notebook.value_and_grad(lambda A, b: (A.sin() * (b if uses_b else 2)).exp().sum(), A, b)
    return {"value": value, "gradients": list(gradients)}


@scenario
def left_behind(notebook, A, b):
    """Gives a Python float, and leaves its tensors as they were"""
    plain, marked = A.clone(), b.clone().requires_grad_()
    marked.grad = b.clone()
    value, _ = notebook.value_and_grad(lambda A, b: (A * b).exp().sum(), plain, marked)
    return {
        "value": value,
        "type of the value": type_of(value),
        "requires_grad of the two tensors afterwards": f"{plain.requires_grad}, {marked.requires_grad}",
        ".grad of the first afterwards": str(plain.grad),
        ".grad of the second afterwards": marked.grad,
    }


test_value_and_grad = agrees(
    "value_and_grad",
    points=2,
    through=differentiated,
    A=normal(2, 3),
    b=normal(3),
    uses_b=True,
    old_grad=False,
    edges={"an unused tensor": {"uses_b": False}, "a tensor that already has a .grad": {"old_grad": True}},
    rtol=1e-4,
)
test_left_behind = agrees("value_and_grad", points=1, through=left_behind, A=normal(2, 3), b=normal(3), rtol=1e-4)

test_uncleared_step = formula("uncleared_step", points=2, previous=(-3, 3), w=(-3, 3), c=(0.5, 4), lr=(0.05, 0.4))


def around_the_ramp(rng):
    """On each side of 0, entries near 0, just inside the ramp, just outside it and far from it."""
    h = float(rng.choice([0.25, 0.5, 2, 4]))
    sizes = h * rng.uniform([0.01, 0.9, 1.01, 2.5], [0.1, 0.99, 1.1, 3], size=(2, 4))
    x = rng.permutation((sizes * [[-1], [1]]).ravel()).reshape(2, 4)
    return torch.tensor(x, dtype=torch.float32), h, normal(2, 4)(rng)


def at_the_corners(rng):
    h = float(rng.choice([0.25, 0.5, 2, 4]))
    return torch.tensor([-h, h / 2, h]), h, normal(3)(rng)


@scenario
def signs(notebook, x):
    """Gives the signs, in the dtype of x"""
    result = notebook.Sign.apply(x, 2.0)
    return {"signs": result, "dtype": str(result.dtype)}


@scenario
def pulled_back(notebook, x, h, grad):
    """Multiplies the gradient by the ramp's slope"""
    x = x.clone().requires_grad_()
    notebook.Sign.apply(x, h).backward(grad)
    return x.grad


test_signs = agrees(
    "Sign",
    points=1,
    through=signs,
    x=lambda rng: around_the_ramp(rng)[0],
    edges={
        "exactly 0": {"x": lambda rng: normal(4)(rng) * torch.tensor([1, 0, 1, 0])},
        "float64": {"x": normal(5, dtype=torch.float64)},
    },
)
test_pullback = agrees(
    "Sign", points=2, through=pulled_back, draw=around_the_ramp, edges={"exactly -h and h": at_the_corners}
)

test_gaussian_sign_slope = formula("gaussian_sign_slope", points=2, x=(-2, 2), sigma=(0.6, 3))


@scenario
def output(notebook, sizes, X):
    """Applies the layers in order"""
    return notebook.MLP(sizes, lambda width: nn.Sequential(nn.PReLU(width), nn.Tanh()))(X)


@scenario
def tree(notebook, sizes):
    """Has every layer in its tree, and no others"""
    model = notebook.MLP(sizes, lambda width: nn.PReLU(width))
    return {"the sizes of the parameters, sorted": sorted(each.numel() for each in model.parameters())}


def sizes(hidden):
    return lambda rng: [3, *rng.permutation([4, 5, 6, 7])[:hidden].tolist(), 2]


test_output = agrees(
    "MLP",
    points=2,
    through=output,
    sizes=sizes(2),
    X=normal(4, 3),
    edges={"no hidden layer": {"sizes": sizes(0)}, "four hidden layers": {"sizes": sizes(4)}},
)
test_tree = agrees("MLP", points=1, through=tree, sizes=sizes(2))


@scenario
def shifted(notebook, shift, rate):
    layer = notebook.Centre(len(shift), rate)
    with torch.no_grad():
        layer.shift.add_(shift)
    return layer


@scenario
def in_training(notebook, batches, shift, rate):
    """Centres each batch in training mode, with gradients through its mean"""
    X = batches[0].clone().requires_grad_()
    result = shifted(notebook, shift, rate)(X)
    result.backward(batches[1])
    return {"output": result, "X.grad": X.grad}


@scenario
def running_mean(notebook, batches, shift, rate):
    """Moves the running mean towards each batch's mean"""
    layer = shifted(notebook, shift, rate)
    for X in batches:
        layer(X)
    return layer.running_mean


@scenario
def in_evaluation(notebook, batches, shift, rate):
    """Subtracts the running mean in evaluation mode, and leaves it as it is"""
    layer = shifted(notebook, shift, rate).eval()
    with torch.no_grad():
        layer.running_mean.copy_(batches[0, 0])
    return {"output": layer(batches[1]), "running_mean afterwards": layer.running_mean}


@scenario
def state(notebook, batches, shift, rate):
    """Has a parameter that gets its gradient, and a buffer that stays out of the graph"""
    layer = shifted(notebook, shift, rate)
    layer(batches[0].clone().requires_grad_()).backward(batches[1])
    return {
        "number of parameters": len(list(layer.parameters())),
        "number of tensors in state_dict()": len(layer.state_dict()),
        "shift.grad": layer.shift.grad,
        "running_mean.requires_grad": layer.running_mean.requires_grad,
    }


CENTRE = {"batches": normal(2, 4, 3), "shift": normal(3), "rate": (0.15, 0.4)}
test_in_training = agrees("Centre", points=1, through=in_training, **CENTRE)
test_running_mean = agrees("Centre", points=1, through=running_mean, **CENTRE)
test_in_evaluation = agrees("Centre", points=1, through=in_evaluation, **CENTRE)
test_state = agrees("Centre", points=1, through=state, **CENTRE)

test_mode_gap = formula("mode_gap", points=2, x=(-3, 3), mu=(-2, 2), v=(0.3, 4), n=range(2, 12))


def classes(rng):
    return torch.tensor(rng.permutation([0, 0, 1, 1, 1, 2]))


@scenario
def stepped(notebook, X, y, lr, steps, training, old_gradients):
    """Steps on the batch's mean cross-entropy"""
    model = nn.Sequential(nn.BatchNorm1d(4), nn.Linear(4, 3)).train(training)
    optimizer = torch.optim.SGD(model.parameters(), lr=lr)
    if old_gradients:
        model[1].weight.grad = torch.ones(3, 4)
    for _ in range(steps):
        notebook.train_step(model, optimizer, X, y)
    return {"weights": model[1].weight}


@scenario
def returned_loss(notebook, X, y):
    """Runs the model once, and returns the loss from before the step as a Python float"""
    model, runs = nn.Sequential(nn.Linear(4, 3)), []
    model[0].register_forward_hook(lambda *_: runs.append(1))
    loss = notebook.train_step(model, torch.optim.SGD(model.parameters(), lr=0.5), X, y)
    return {"loss": loss, "type of the loss": type_of(loss), "runs of the model": len(runs)}


test_train_step = agrees(
    "train_step",
    points=2.5,
    through=stepped,
    X=normal(6, 4),
    y=classes,
    lr=(0.2, 0.8),
    steps=1,
    training=True,
    old_gradients=False,
    edges={
        "three steps in a row": {"steps": 3},
        "old gradients": {"old_gradients": True},
        "a model that arrives in evaluation mode": {"training": False},
    },
)
test_returned_loss = agrees("train_step", points=0.5, through=returned_loss, X=normal(6, 4), y=classes, rtol=1e-4)


def scored(sizes):
    """Logits and classes, of which only the first two are wrong, and how to cut them into batches."""

    def draw(rng):
        logits = normal(sum(sizes), 3)(rng)
        y = logits.argmax(dim=1)
        y[:2] = logits[:2].argmin(dim=1)
        return logits, y, sizes

    return draw


@scenario
def measured(notebook, logits, y, sizes):
    """Gives the mean loss and the accuracy over all the examples"""
    return notebook.evaluate(nn.Identity(), list(zip(logits.split(sizes), y.split(sizes))))


@scenario
def watched(notebook, logits, y, training):
    """Evaluates a small model. Gives it, the results, and for each run its mode and whether it recorded a graph."""
    model, runs = nn.Sequential(nn.Linear(3, 3)).train(training), []
    model[0].register_forward_hook(lambda layer, _, result: runs.append((layer.training, result.requires_grad)))
    results = notebook.evaluate(model, [(logits, y)])
    assert runs and results[0] > 0, "the loss does not come from running the model"
    return model, results, runs


@scenario
def while_running(notebook, logits, y, sizes):
    """Runs the model in evaluation mode with no graph, and gives Python floats"""
    _, results, runs = watched(notebook, logits, y, True)
    return {
        "runs in training mode": sum(training for training, _ in runs),
        "runs that recorded a graph": sum(recorded for _, recorded in runs),
        "types of the results": ", ".join(map(type_of, results)),
    }


@scenario
def mode_afterwards(notebook, logits, y, sizes):
    """Leaves the model in the mode in which it came"""
    found = {}
    for mode in ("training", "evaluation"):
        model, _, _ = watched(notebook, logits, y, mode == "training")
        found[f"layers left in training mode, having come in {mode} mode"] = int(model[0].training)
    return found


test_evaluate = agrees(
    "evaluate",
    points=2,
    through=measured,
    draw=scored([3, 3, 3]),
    edges={"unequal sizes": scored([4, 2, 1])},
    rtol=1e-4,
)
test_while_running = agrees("evaluate", points=0.5, through=while_running, draw=scored([4]))
test_mode_afterwards = agrees("evaluate", points=0.5, through=mode_afterwards, draw=scored([4]))

import numpy as np
import pytest

from chalkgrad.checks import assert_close, formula, scenario

BUILDS_ON = {
    "linear_probe": [],
    "multitask_gradients": [],
    "lora_forward": [],
    "lora_backward": ["lora_forward"],
    "distillation": [],
    "dpo_loss": [],
}


def assert_agrees(student, reference, name, *args):
    assert_close(getattr(student, name)(*args), getattr(reference, name)(*args))


def labelled(rng, rows, columns, present):
    return rng.normal(size=(rows, columns)), rng.permutation(np.resize(present, rows))


@pytest.mark.exercise("linear_probe", points=1.5)
def test_probe(student, reference, rng):
    """Gives the ridge head for one-hot targets."""
    assert_agrees(student, reference, "linear_probe", *labelled(rng, 8, 4, [0, 1, 2]), 3, rng.uniform(1.5, 3))


@pytest.mark.exercise("linear_probe", points=0.25)
def test_probe_few_examples(student, reference, rng):
    """Is right with fewer examples than features."""
    assert_agrees(student, reference, "linear_probe", *labelled(rng, 3, 5, [0, 1]), 2, rng.uniform(0.1, 0.6))


@pytest.mark.exercise("linear_probe", points=0.25)
def test_probe_absent_class(student, reference, rng):
    """Gives a column of zeros to an absent class."""
    assert_agrees(student, reference, "linear_probe", *labelled(rng, 6, 3, [0, 2]), 4, rng.uniform(1.5, 3))


def tasks(rng, *shapes):
    """One task for each pair (examples, outputs)."""
    heads = [rng.normal(size=(3, outputs)) for _, outputs in shapes]
    inputs = [rng.normal(size=(rows, 4)) for rows, _ in shapes]
    targets = [rng.normal(size=shape) for shape in shapes]
    return rng.normal(size=(4, 3)) / 2, heads, inputs, targets, rng.uniform(1.5, 4, size=len(shapes)).tolist()


def assert_heads(got, expected):
    assert len(got) == len(expected), f"expected gradients for {len(expected)} heads, and got {len(got)}"
    for k, right in enumerate(expected):
        assert_close(got[k], right, f"the gradient of head {k}")


@pytest.mark.exercise("multitask_gradients", points=1.25)
def test_head_gradients(student, reference, rng):
    """Gives each of two heads its gradient."""
    args = tasks(rng, (5, 2), (2, 6))
    _, dheads = student.multitask_gradients(*args)
    assert_heads(dheads, reference.multitask_gradients(*args)[1])


@pytest.mark.exercise("multitask_gradients", points=2.25)
def test_trunk_gradient(student, reference, rng):
    """Gives the trunk its gradient from two tasks."""
    args = tasks(rng, (5, 2), (2, 6))
    dW, _ = student.multitask_gradients(*args)
    assert_close(dW, reference.multitask_gradients(*args)[0], "dW")


@pytest.mark.exercise("multitask_gradients", points=0.5)
def test_any_number_of_tasks(student, reference, rng):
    """Is right for one task, and for three."""
    for args in (tasks(rng, (5, 2)), tasks(rng, (2, 1), (1, 2), (5, 2))):
        (dW, dheads), right = student.multitask_gradients(*args), reference.multitask_gradients(*args)
        assert_close(dW, right[0], "dW")
        assert_heads(dheads, right[1])


def layer(rng, rows=3, rank=2):
    return *(rng.normal(size=shape) for shape in [(rows, 5), (5, 4), (5, rank), (rank, 4)]), rng.uniform(1.5, 3)


@pytest.mark.exercise("lora_forward", points=1)
def test_lora_forward(student, reference, rng):
    """Gives the adapted layer's output."""
    assert_agrees(student, reference, "lora_forward", *layer(rng))


@pytest.mark.exercise("lora_forward", points=0.25)
def test_lora_forward_sizes_of_one(student, reference, rng):
    """Keeps both axes when N or r is 1."""
    for args in (layer(rng, rows=1), layer(rng, rank=1)):
        assert_agrees(student, reference, "lora_forward", *args)


@scenario
def takes_less_memory_than_w(notebook, size):
    import tracemalloc

    X, W, A, B = np.ones((3, size)), np.eye(size), np.ones((size, 2)), np.ones((2, size))
    tracemalloc.start()
    try:
        notebook.lora_forward(X, W, A, B, 0.5)
        return tracemalloc.get_traced_memory()[1] < W.nbytes
    finally:
        tracemalloc.stop()


@pytest.mark.exercise("lora_forward", points=0.75)
def test_lora_forward_is_thin(student, reference, rng):
    """Gives the output without making an array as large as W."""
    assert_agrees(student, reference, "lora_forward", *layer(rng))
    assert student.run(takes_less_memory_than_w, 500), (
        "for a W of 500 by 500, the call took as much new memory as W holds"
    )


def assert_lora_gradient(student, reference, rng, index):
    args = rng.normal(size=(3, 4)), *layer(rng)
    dX, dA, dB = student.lora_backward(*args)
    assert_close((dX, dA, dB)[index], reference.lora_backward(*args)[index], ["dX", "dA", "dB"][index])


@pytest.mark.exercise("lora_backward", points=0.75)
def test_lora_dx(student, reference, rng):
    """Gives the gradient in X."""
    assert_lora_gradient(student, reference, rng, 0)


@pytest.mark.exercise("lora_backward", points=1)
def test_lora_da(student, reference, rng):
    """Gives the gradient in A."""
    assert_lora_gradient(student, reference, rng, 1)


@pytest.mark.exercise("lora_backward", points=1)
def test_lora_db(student, reference, rng):
    """Gives the gradient in B."""
    assert_lora_gradient(student, reference, rng, 2)


@pytest.mark.exercise("lora_backward", points=0.25)
def test_lora_backward_sizes_of_one(student, reference, rng):
    """Keeps both axes when N or r is 1."""
    for rows, rank in ((1, 2), (3, 1)):
        assert_agrees(student, reference, "lora_backward", rng.normal(size=(rows, 4)), *layer(rng, rows, rank))


test_first_lora_step = formula(
    "first_lora_step",
    points=2,
    G=lambda rng: rng.normal(size=(4, 3)),
    A=lambda rng: rng.normal(size=(4, 2)),
    scale=(1.5, 4),
    rate=(0.05, 0.6),
)


def assert_distillation_part(student, reference, rng, index):
    args = *rng.normal(scale=3, size=(2, 5, 4)), rng.uniform(1.5, 3.5)
    loss, dlogits = student.distillation(*args)
    assert_close((loss, dlogits)[index], reference.distillation(*args)[index], ["the loss", "the gradient"][index])


@pytest.mark.exercise("distillation", points=1.25)
def test_distillation_loss(student, reference, rng):
    """Gives the mean KL divergence of the softened distributions, times the squared temperature."""
    assert_distillation_part(student, reference, rng, 0)


@pytest.mark.exercise("distillation", points=1.25)
def test_distillation_gradient(student, reference, rng):
    """Gives the gradient in the student's logits."""
    assert_distillation_part(student, reference, rng, 1)


@pytest.mark.exercise("distillation", points=0.5)
def test_distillation_huge_logits(student, reference, rng):
    """Is right for huge logits."""
    logits, teacher_logits = rng.normal(size=(2, 2, 3)) + 5000 * np.eye(3)[[[0, 1], [2, 0]]]
    assert_agrees(student, reference, "distillation", logits, teacher_logits, rng.uniform(1.5, 3.5))


def two_sets_of_logits(rng):
    K = int(rng.integers(3, 7))
    return rng.normal(1, 2, size=K), rng.normal(-1, 2, size=K), K


test_hot_gradient = formula("hot_gradient", points=2, draw=two_sets_of_logits)


@pytest.mark.exercise("dpo_loss", points=2.5)
def test_dpo_loss(student, reference, rng):
    """Gives the mean loss over the pairs."""
    for pairs in (5, 3):
        assert_agrees(student, reference, "dpo_loss", *-rng.uniform(1, 6, size=(2, pairs, 2)), rng.uniform(0.2, 0.7))


@pytest.mark.exercise("dpo_loss", points=0.5)
def test_dpo_loss_long_replies(student, reference, rng):
    """Is right when the logs differ by thousands, either way."""
    log_probs = rng.normal(size=(3, 2)) - [[9000, 1000], [1000, 5000], [2000, 2000]]
    assert_agrees(student, reference, "dpo_loss", log_probs, rng.normal(-3000, 100, size=(3, 2)), rng.uniform(0.3, 0.7))


test_tuned_probability = formula("tuned_probability", points=2, start=(0.1, 0.9), share=(0.2, 0.8), beta=(0.4, 3))

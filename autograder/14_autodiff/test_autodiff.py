"""Classes and callbacks cannot cross to the judge, so each check sends a scenario and compares the arrays it returns.

Scenarios use only the public interface: a student may build the classes in any way.
"""

import numpy as np
import pytest

from chalkgrad.checks import assert_close, formula, scenario

CORE = ["unbroadcast", "topological_order", "Tensor"]
BUILDS_ON = {
    "jvp": ["Dual"],
    "Tensor": ["unbroadcast", "topological_order"],
    "Tensor_arithmetic": CORE,
    "Tensor_functions": [*CORE, "Tensor_arithmetic"],
    "Tensor_matrices": [*CORE, "Tensor_arithmetic"],
    "value_and_grad": [*CORE, "Tensor_arithmetic", "Tensor_functions", "Tensor_matrices"],
}


@scenario
def dual_expressions(nb, expressions, x, y, number):
    results = {}
    for expression in expressions:
        operands = {"x": nb.Dual(*x), "y": nb.Dual(*y)}
        result = eval(expression, {"c": number, **operands})
        after = [(each.value, each.tangent) for each in operands.values()]
        results[expression] = {"value": result.value, "tangent": result.tangent, "operands afterwards": after}
    return results


def assert_duals(student, reference, rng, expressions, x_value=None):
    x, y = rng.uniform([1.2, 1.5], [1.9, 3]).tolist(), rng.uniform([2.2, -3], [3, -1.5]).tolist()
    if x_value is not None:
        x[0] = x_value
    args = expressions, x, y, rng.uniform(3.2, 4)
    got, expected = student.run(dual_expressions, *args), reference.run(dual_expressions, *args)
    for expression in expressions:
        for part, value in expected[expression].items():
            assert_close(got[expression][part], value, f"the {part} of `{expression}` at x = {x[0]:.3g}")


@pytest.mark.exercise("Dual", points=0.75)
def test_dual_sums_and_products(student, reference, rng):
    """Adds and multiplies, with a number on either side."""
    assert_duals(student, reference, rng, ["x + y", "x + c", "2 + x", "x * y", "x * x", "x * 3", "c * x"])


@pytest.mark.exercise("Dual", points=0.75)
def test_dual_differences(student, reference, rng):
    """Negates and subtracts, with a number on either side."""
    assert_duals(student, reference, rng, ["-x", "x - y", "x - c", "x - 2", "c - x", "1 - x"])


@pytest.mark.exercise("Dual", points=0.75)
def test_dual_quotients(student, reference, rng):
    """Divides, with a number on either side."""
    assert_duals(student, reference, rng, ["x / y", "x / c", "x / 2", "c / x", "1 / x", "y / -2"])


@pytest.mark.exercise("Dual", points=1)
def test_dual_functions(student, reference, rng):
    """Gives powers, exp, log and sin, each with the chain rule."""
    powers = ["x ** 3", "x ** c", "x ** -2", "x ** 0.5", "x ** 0"]
    assert_duals(student, reference, rng, [*powers, "x.exp()", "x.log()", "x.sin()", "x.exp().sin()"])


@pytest.mark.exercise("Dual", points=0.25)
def test_dual_at_zero(student, reference, rng):
    """Multiplies, divides and takes powers when a value is 0."""
    assert_duals(student, reference, rng, ["x * y", "y * x", "x / y", "0 / y", "x ** 2", "x ** 1"], x_value=0.0)


@pytest.mark.exercise("Dual", points=0.25)
def test_dual_below_zero(student, reference, rng):
    """Gives whole powers, exp and sin of a negative value."""
    assert_duals(student, reference, rng, ["x ** 3", "x ** -2", "x.exp()", "x.sin()"], x_value=-rng.uniform(1.5, 2.5))


@pytest.mark.exercise("Dual", points=0.25)
def test_dual_of_an_int(student, reference, rng):
    """Gives powers of a value that is an int."""
    assert_duals(student, reference, rng, ["x ** 3", "x ** -2"], x_value=2)


@scenario
def jvp_of_quadratics(nb, A, x, v):
    def f(inputs):
        assert isinstance(inputs, list), "f takes a list of Duals"
        # Written on the parts, so that a slip in Dual's operators does not cost these points too.
        values, tangents = np.array([[each.value, each.tangent] for each in inputs]).T
        return [nb.Dual((row @ values) ** 2, 2 * (row @ values) * (row @ tangents)) for row in A]

    return nb.jvp(f, x, v)


def assert_products(student, rng, *sizes, judged=("f(x)", "J v")):
    for outputs, inputs in sizes:
        A, x, v = rng.normal(size=(outputs, inputs)), rng.normal(size=inputs), rng.normal(size=inputs)
        got = student.run(jvp_of_quadratics, A, x, v)
        is_pair = isinstance(got, (tuple, list)) or np.ndim(got) == 2
        assert is_pair and len(got) == 2, "expected the pair (f(x), J v)"
        for name, part, expected in zip(("f(x)", "J v"), got, ((A @ x) ** 2, 2 * (A @ x) * (A @ v))):
            if name in judged:
                assert_close(part, expected, name)


@pytest.mark.exercise("jvp", points=0.25)
def test_jvp_value(student, rng):
    """Gives f(x)."""
    assert_products(student, rng, (4, 3), (2, 5), judged=["f(x)"])


@pytest.mark.exercise("jvp", points=1.5)
def test_jvp(student, rng):
    """Gives J v, for more outputs than inputs and for fewer."""
    assert_products(student, rng, (4, 3), (2, 5), judged=["J v"])


@pytest.mark.exercise("jvp", points=0.25)
def test_jvp_sizes_of_one(student, rng):
    """Gives two arrays of shape (m,) for one output or one input."""
    assert_products(student, rng, (1, 5), (2, 1))


def assert_unbroadcasts(student, reference, rng, cases):
    for larger, shape in cases:
        grad = rng.normal(size=larger)
        assert_close(student.unbroadcast(grad, shape), reference.unbroadcast(grad, shape), f"from {larger} to {shape}")


@pytest.mark.exercise("unbroadcast", points=0.5)
def test_unbroadcast_new_axes(student, reference, rng):
    """Sums away the axes that were put in front."""
    cases = [((5, 3), (3,)), ((2, 4, 3), (3,)), ((3, 3), (3,)), ((1, 3), (3,))]
    assert_unbroadcasts(student, reference, rng, cases)


@pytest.mark.exercise("unbroadcast", points=0.75)
def test_unbroadcast_stretched_axes(student, reference, rng):
    """Sums along stretched axes and keeps them, and leaves the other axes alone."""
    cases = [((5, 3), (5, 1)), ((2, 4, 3), (1, 4, 1)), ((4,), (1,)), ((2, 3), (2, 3))]
    assert_unbroadcasts(student, reference, rng, cases)


@pytest.mark.exercise("unbroadcast", points=0.5)
def test_unbroadcast_both(student, reference, rng):
    """Undoes new axes and stretched axes together."""
    cases = [((2, 4, 3), (4, 1)), ((5, 2, 1, 3), (1, 1, 3))]
    assert_unbroadcasts(student, reference, rng, cases)


@pytest.mark.exercise("unbroadcast", points=0.25)
def test_unbroadcast_to_a_number(student, reference, rng):
    """Sums everything for the shape ()."""
    cases = [((4, 2), ()), ((3,), ())]
    assert_unbroadcasts(student, reference, rng, cases)


test_naive_visits = formula("naive_visits", points=1, n=range(2, 13))


@scenario
def order_of_graph(nb, parents, calls):
    class Node:
        pass

    nodes = [Node() for _ in parents]
    for node, indices in zip(nodes, parents):
        node.parents = tuple(nodes[index] for index in indices)
    index_of = {id(node): index for index, node in enumerate(nodes)}
    for _ in range(calls):
        order = [index_of.get(id(node), -1) for node in nb.topological_order(nodes[-1])]
    return order, [[index_of[id(parent)] for parent in node.parents] for node in nodes] == parents


def assert_orders(student, parents, calls=1):
    """Every node of these graphs is reachable from the last one."""
    order, is_unchanged = student.run(order_of_graph, parents, calls)
    assert is_unchanged, "it changed the nodes' parents"
    counts = f"{len(order)} entries, {len(set(order))} of them different"
    if calls > 1:
        counts += ", on a second call for the same graph"
    assert sorted(order) == list(range(len(parents))), f"expected each of {len(parents)} nodes once, got {counts}"
    position = {node: index for index, node in enumerate(order)}
    is_ordered = all(position[parent] < position[node] for node in order for parent in parents[node])
    assert is_ordered, "a node comes before one of its parents"


@pytest.mark.exercise("topological_order", points=1.5)
def test_order_of_shared_nodes(student, rng):
    """Lists each node once and after its parents, when nodes are shared."""
    assert_orders(student, [[], [0], [1], [0, 2, 1], [1, 3, 2], [4, 0], [3, 5]])
    for _ in range(3):
        parents = [[], [], [0, 1]]
        for node in range(3, 10):
            others = rng.choice(node - 1, size=rng.integers(3), replace=False)
            parents.append(rng.permutation([node - 1, *others]).tolist())
        assert_orders(student, parents)


@pytest.mark.exercise("topological_order", points=0.25)
def test_order_with_a_repeated_parent(student):
    """Lists a node once when it stands twice among another's parents."""
    assert_orders(student, [[], [0, 0], [1], [2, 1, 2]])


@pytest.mark.exercise("topological_order", points=0.25)
def test_order_of_a_lone_root(student):
    """Orders the smallest graphs: a root with no parents, and a root with one."""
    assert_orders(student, [[]])
    # The root alone must not be the answer to everything.
    assert_orders(student, [[], [0]])


@pytest.mark.exercise("topological_order", points=0.25)
def test_order_on_a_second_call(student):
    """Gives an order again when it is called a second time on the same graph."""
    assert_orders(student, [[], [0], [1, 0]], calls=2)


@pytest.mark.exercise("topological_order", points=0.75)
def test_order_of_a_long_chain(student):
    """Works for a chain of 5,000 nodes."""
    assert_orders(student, [[], *([node] for node in range(4999))])


@scenario
def differentiate(nb, expression, arrays, constants, seed):
    tensors = {name: nb.Tensor(array.copy()) for name, array in arrays.items()}
    names = {**constants, **tensors}
    result = eval(expression, names)
    # An upstream gradient of ones would hide a pullback that ignores it, and a positive one a pullback that clips it.
    upstream = np.random.default_rng(seed).uniform(1.5, 3, size=np.size(result.data))
    upstream[1::2] *= -1
    (result * nb.Tensor(upstream.reshape(np.shape(result.data)))).backward()
    parts = {"the value": result.data}
    # This includes the intermediate results that the expression names with :=.
    parts.update({f"{name}.grad": each.grad for name, each in names.items() if isinstance(each, nb.Tensor)})
    parts.update({f"{name}.data afterwards": tensor.data for name, tensor in tensors.items()})
    return parts


def assert_differentiates(student, reference, rng, expressions, **shapes):
    """A shape stands for a random array of it. `c` is a plain number, and `row` a plain array of three."""
    arrays = {
        name: shape if isinstance(shape, np.ndarray) else np.array(rng.uniform(0.5, 2, size=shape))
        for name, shape in shapes.items()
    }
    constants = {"c": rng.uniform(2, 3), "row": rng.uniform(2, 3, size=3)}
    sizes = ", ".join(f"{name} of shape {array.shape}" for name, array in arrays.items())
    for expression in expressions:
        args = expression, arrays, constants, int(rng.integers(2**31))
        got, expected = student.run(differentiate, *args), reference.run(differentiate, *args)
        for part, value in expected.items():
            assert_close(got[part], value, f"for `{expression}` with {sizes}, {part}")


def of_every_sign(rng):
    return rng.permutation([-1, 0, 1]) * rng.uniform(0.5, 2, size=3)


@pytest.mark.exercise("Tensor", points=1.5)
def test_tensor_products(student, reference, rng):
    """Gives values and gradients for sums and products of tensors of one shape."""
    a = rng.uniform(0.5, 2, size=(2, 3)) * [1, -1, 1]
    assert_differentiates(student, reference, rng, ["a * b", "a * b + d", "(a + b) * d"], a=a, b=(2, 3), d=(2, 3))


@pytest.mark.exercise("Tensor", points=0.25)
def test_tensor_of_one_number(student, reference, rng):
    """Is right for tensors of shape ()."""
    assert_differentiates(student, reference, rng, ["a * b"], a=(), b=())


@pytest.mark.exercise("Tensor", points=0.25)
def test_tensor_with_zeros(student, reference, rng):
    """Is right when an entry of a factor is 0."""
    assert_differentiates(student, reference, rng, ["a * b", "b * a"], a=of_every_sign(rng), b=(3,))


@pytest.mark.exercise("Tensor", points=1)
def test_tensor_broadcasting(student, reference, rng):
    """Gives each gradient its tensor's shape when operands are broadcast, numbers and arrays included."""
    assert_differentiates(student, reference, rng, ["a * b", "b + a", "c * a", "a * row", "row * b"], a=(4, 1), b=(3,))
    assert_differentiates(student, reference, rng, ["a * b + 2"], a=(2, 3), b=())


@pytest.mark.exercise("Tensor", points=2)
def test_tensor_reuse(student, reference, rng):
    """Adds up all contributions when a tensor or an intermediate result is used more than once."""
    reused = ["a * a", "(a + b) + a * b", "(h := a * b) * h + h", "(h := a + b) + (g := h * a) * (g + h)"]
    assert_differentiates(student, reference, rng, reused, a=(3,), b=(3,))


@pytest.mark.exercise("Tensor_arithmetic", points=0.75)
def test_tensor_differences(student, reference, rng):
    """Negates and subtracts, with a number or an array on either side."""
    assert_differentiates(student, reference, rng, ["-a", "a - b", "a - c", "c - a", "row - a"], a=(3,), b=(3,))


@pytest.mark.exercise("Tensor_arithmetic", points=0.75)
def test_tensor_quotients(student, reference, rng):
    """Divides, with a number or an array on either side."""
    b = rng.uniform(1, 2, size=3) * [1, -1, 1]
    assert_differentiates(student, reference, rng, ["a / b", "a / c", "1 / a", "row / a"], a=(3,), b=b)


@pytest.mark.exercise("Tensor_arithmetic", points=0.25)
def test_tensor_arithmetic_broadcasting(student, reference, rng):
    """Subtracts and divides with broadcasting."""
    assert_differentiates(student, reference, rng, ["a - b", "a - row", "a / b", "a / row"], a=(4, 1), b=(3,))


@pytest.mark.exercise("Tensor_arithmetic", points=0.25)
def test_tensor_zero_numerator(student, reference, rng):
    """Divides when the numerator is 0."""
    assert_differentiates(student, reference, rng, ["a / b", "0 / b"], a=of_every_sign(rng), b=(3,))


@pytest.mark.exercise("Tensor_functions", points=0.75)
def test_tensor_exp_and_log(student, reference, rng):
    """Gives the values and gradients of exp and log."""
    assert_differentiates(student, reference, rng, ["(h := a.exp())", "(h := a.log())"], a=(2, 3))


@pytest.mark.exercise("Tensor_functions", points=0.75)
def test_tensor_relu(student, reference, rng):
    """Gives the value and gradient of relu, away from 0."""
    a = np.array([[-1, -3, 0.3], [2, 5, -0.4]]) * rng.uniform(0.5, 2, size=(2, 3))
    assert_differentiates(student, reference, rng, ["(h := a.relu())", "a.relu() * -2"], a=a)


@pytest.mark.exercise("Tensor_functions", points=0.25)
def test_tensor_relu_at_zero(student, reference, rng):
    """Uses the slope 0 for relu at exactly 0."""
    # The upstream gradient alternates in sign, so a 0 meets each sign, and the positive entry a negative one.
    assert_differentiates(student, reference, rng, ["a.relu()"], a=rng.uniform(0.5, 2, size=4) * [0, 1, -1, 0])


@pytest.mark.exercise("Tensor_functions", points=0.25)
def test_tensor_extreme_entries(student, reference, rng):
    """Gives exp and log of very small and large entries."""
    assert_differentiates(student, reference, rng, ["a.exp()"], a=40 * of_every_sign(rng))
    assert_differentiates(student, reference, rng, ["a.log()"], a=rng.uniform(1, 2, size=2) * [1e-20, 1e6])


@pytest.mark.exercise("Tensor_matrices", points=1.25)
def test_tensor_matrix_product(student, reference, rng):
    """Gives the value and both gradients of a matrix product."""
    assert_differentiates(student, reference, rng, ["a @ b"], a=(3, 3), b=(3, 3))
    assert_differentiates(student, reference, rng, ["a @ b"], a=(2, 4), b=(4, 3))


@pytest.mark.exercise("Tensor_matrices", points=1)
def test_tensor_sums(student, reference, rng):
    """Sums over everything, and along one axis."""
    assert_differentiates(student, reference, rng, ["a.sum(axis=1)"], a=(3, 3))
    assert_differentiates(student, reference, rng, ["a.sum()", "a.sum(axis=0)", "a.sum(axis=1)"], a=(2, 3, 4))


@pytest.mark.exercise("Tensor_matrices", points=0.5)
def test_tensor_sums_with_keepdims(student, reference, rng):
    """Sums with keepdims."""
    sums = ["a.sum(axis=0, keepdims=True)", "a.sum(1, True)", "a.sum(keepdims=True)"]
    assert_differentiates(student, reference, rng, sums, a=(2, 3, 4))


@pytest.mark.exercise("Tensor_matrices", points=0.25)
def test_tensor_sums_along_negative_axes(student, reference, rng):
    """Sums along an axis that is counted from the end."""
    assert_differentiates(student, reference, rng, ["a.sum(axis=-2)"], a=(2, 3, 3))
    assert_differentiates(student, reference, rng, ["a.sum(axis=-1)", "a.sum(-2, True)"], a=(2, 3, 4))


test_normalize_pullback = formula("normalize_pullback", points=2, draw=lambda rng: tuple(rng.normal(size=(2, 4))))


@scenario
def gradients_of_a_product(nb, factors, *arrays):
    def f(*tensors):
        product = tensors[0]
        for tensor in tensors[1:factors]:
            product = product * tensor
        return product.sum() if np.ndim(product.data) else product

    return nb.value_and_grad(f, *arrays)


@pytest.mark.exercise("value_and_grad", points=0.5)
def test_value_and_grad_of_scalars(student, rng):
    """Gives the value as a number and a list of gradients, for one argument and for two."""
    a, b = np.array(rng.uniform(2, 3)), np.array(rng.uniform(4, 5))
    assert_close(student.run(gradients_of_a_product, 2, a, b), (a * b, (b, a)))
    assert_close(student.run(gradients_of_a_product, 1, a), (a, (1,)))


def assert_gradients_of_a_product(student, arrays, expected):
    got = student.run(gradients_of_a_product, 2, *arrays)
    assert isinstance(got, (tuple, list)) and len(got) == 2, "expected the pair (value, gradients)"
    assert_close(got[1], expected, "the gradients")


@pytest.mark.exercise("value_and_grad", points=0.25)
def test_value_of_arrays(student, rng):
    """Gives the value of a function of arrays."""
    a, b = rng.normal(size=(2, 2, 3))
    got = student.run(gradients_of_a_product, 2, a, b)
    assert isinstance(got, (tuple, list)) and len(got) == 2, "expected the pair (value, gradients)"
    assert_close(got[0], np.sum(a * b), "the value")


@pytest.mark.exercise("value_and_grad", points=0.75)
def test_value_and_grad_of_arrays(student, rng):
    """Gives each gradient its array's shape."""
    a, b = rng.normal(size=(2, 2, 3))
    assert_gradients_of_a_product(student, (a, b), (b, a))


@pytest.mark.exercise("value_and_grad", points=0.5)
def test_value_and_grad_of_an_unused_array(student, rng):
    """Gives zeros for an array that f does not use."""
    a, b, unused = rng.normal(size=(2, 3)), rng.normal(size=(2, 3)), rng.normal(size=4)
    assert_gradients_of_a_product(student, (a, b, unused), (b, a, np.zeros(4)))

import graphlib
import math
import sys

import numpy as np

from chalkgrad.catalogue import alternative, notebook


@alternative("Dual")
class through_one_chain_rule:
    def chain(self, value, slope):
        return notebook.Dual(value, slope * self.tangent)

    def __pow__(self, exponent):
        return self.chain(math.pow(self.value, exponent), exponent * math.pow(self.value, exponent - 1))

    def __truediv__(self, other):
        return self * other**-1

    def __rtruediv__(self, other):
        return self**-1 * other

    def __neg__(self):
        return self * -1

    def exp(self):
        return self.chain(math.exp(self.value), math.exp(self.value))

    def sin(self):
        return self.chain(math.sin(self.value), math.cos(self.value))


@alternative("jvp")
def column_by_column(f, x, v):
    product = 0
    for j in range(len(x)):
        outputs = f([notebook.Dual(x[i], float(i == j)) for i in range(len(x))])
        product = product + v[j] * np.array([each.tangent for each in outputs])
    return [[each.value for each in outputs], product]


@alternative("unbroadcast")
def one_axis_at_a_time(grad, shape):
    padded = (1,) * (np.ndim(grad) - len(shape)) + shape
    for axis, length in enumerate(padded):
        if grad.shape[axis] != length:
            grad = grad.sum(axis, keepdims=True)
    return np.reshape(grad, shape)


@alternative("unbroadcast")
def by_counting_copies(grad, shape):
    origin = np.broadcast_to(np.arange(math.prod(shape)).reshape(shape), np.shape(grad))
    return np.bincount(origin.ravel(), np.ravel(grad)).reshape(shape)


@alternative("topological_order")
def with_graphlib(root):
    graph, waiting = {}, [root]
    for node in waiting:
        if node not in graph:
            graph[node] = node.parents
            waiting += node.parents
    return list(graphlib.TopologicalSorter(graph).static_order())


@alternative("topological_order")
def deep_recursion(root):
    sys.setrecursionlimit(20_000)
    done = {}

    def visit(node):
        for parent in node.parents:
            if parent not in done:
                visit(parent)
        done[node] = True

    visit(root)
    return list(done)


@alternative("Tensor")
class gradients_kept_aside:
    def backward(self):
        pending = {self: [np.ones(self.data.shape)]}
        for node in notebook.topological_order(self)[::-1]:
            node.grad = sum(notebook.unbroadcast(np.asarray(part), node.data.shape) for part in pending[node])
            for index, parent in enumerate(node.parents):
                pending.setdefault(parent, []).append(node.pullback(node.grad)[index])


@alternative("Tensor")
class constants_left_out_of_the_graph:
    def __mul__(self, other):
        if isinstance(other, notebook.Tensor):
            return notebook.Tensor(self.data * other.data, (other, self), lambda g: [g * self.data, g * other.data])
        return notebook.Tensor(self.data * other, (self,), lambda grad: [grad * other])


@alternative("Tensor_arithmetic")
class composed_of_products:
    def reciprocal(self):
        return notebook.Tensor(1 / self.data, (self,), lambda grad: [-grad / self.data**2])

    def __neg__(self):
        return self * -1

    def __truediv__(self, other):
        return self * notebook.Tensor.of(other).reciprocal()

    def __rtruediv__(self, other):
        return self.reciprocal() * other


@alternative("Tensor_functions")
class relu_as_a_mask:
    def relu(self):
        return self * (self.data > 0)


@alternative("Tensor_matrices")
class with_einsum_and_reshape:
    def __matmul__(self, other):
        def pullback(grad):
            return np.einsum("ik,jk->ij", grad, other.data), np.einsum("ij,ik->jk", self.data, grad)

        return notebook.Tensor(self.data.dot(other.data), (self, other), pullback)

    def sum(self, axis=None, keepdims=False):
        kept = self.data.sum(axis, keepdims=True)
        total = kept if keepdims else kept.squeeze(axis)
        return notebook.Tensor(total, (self,), lambda grad: [np.reshape(grad, kept.shape) + 0 * self.data])


@alternative("Tensor_matrices")
class product_as_a_broadcast_sum:
    def __matmul__(self, other):
        stretched = notebook.Tensor(self.data[:, :, None], (self,), lambda grad: (grad[:, :, 0],))
        return (stretched * other).sum(1)


@alternative("value_and_grad")
def one_run_for_each_array(f, *arrays):
    gradients = []
    for index in range(len(arrays)):
        inputs = list(map(notebook.Tensor, arrays))
        output = f(*inputs)
        output.backward()
        gradients.append(inputs[index].grad)
    return output.data, tuple(gradients)

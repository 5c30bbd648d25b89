import numpy as np

from chalkgrad.catalogue import alternative, notebook


@alternative("commonest_pair")
def with_unique(tokens):
    pairs, counts = np.unique(np.column_stack([tokens[:-1], tokens[1:]]), axis=0, return_counts=True)
    return tuple(pairs[counts.argmax()])


@alternative("merge_pair")
def looking_back(tokens, pair, new):
    merged = []
    for token in tokens:
        if merged and (merged[-1], token) == pair:
            merged[-1] = new
        else:
            merged.append(token)
    return merged


@alternative("embedding_backward")
def as_a_linear_layer(dout, tokens, vocabulary_size):
    return np.eye(vocabulary_size)[tokens.ravel()].T @ dout.reshape(tokens.size, -1)


@alternative("perplexity")
def through_softmax(logits, targets):
    return 2 ** -np.mean([np.log2(notebook.softmax(row)[target]) for row, target in zip(logits, targets)])


@alternative("top_p")
def one_at_a_time(probabilities, p):
    kept = np.zeros(len(probabilities))
    for token in sorted(range(len(kept)), key=lambda token: -probabilities[token]):
        kept[token] = probabilities[token]
        if kept.sum() >= p - 1e-12:
            break
    return kept / kept.sum()


@alternative("rotate")
def as_complex_numbers(X, positions):
    frequencies = 1e-4 ** np.linspace(0, 1, X.shape[-1] // 2, endpoint=False)
    return (X.astype(float).view(complex) * np.exp(1j * np.outer(positions, frequencies))).view(float)


@alternative("cached_attention")
def row_by_row(q, k, v, position, keys, values):
    q, k = (notebook.rotate(x[None], np.array([position]))[0] for x in (q, k))
    keys, values = [*keys, k], [*values, v]
    weights = notebook.softmax(np.array([np.dot(q, key) for key in keys]) / len(q) ** 0.5)
    return sum(weight * value for weight, value in zip(weights, values)), np.array(keys), np.array(values)

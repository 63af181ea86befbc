"""The kernel against closed forms, the recursion written out plainly, and the gradients of a finite network."""

import numpy as np
import pytest
import torch
from scipy import sparse

from gnnsearch.models.kernel.linear import LinearKernel
from gnnsearch.models.kernel.relu import ReluKernel

KERNELS = {"linear": LinearKernel, "relu": ReluKernel}
NORMS = ("row", "col", "sym", "adj")
all_pairs = pytest.mark.parametrize(("activation", "skip"), [(a, s) for a in KERNELS for s in ("none", "pc", "alpha")])


def convolution(adjacency, norm):
    degrees = adjacency.sum(axis=1)
    inverse = np.diag(np.divide(1, degrees, out=np.zeros_like(degrees), where=degrees > 0))
    return {
        "row": inverse @ adjacency,
        "col": adjacency @ inverse,
        "sym": np.sqrt(inverse) @ adjacency @ np.sqrt(inverse),
        "adj": adjacency / len(adjacency),
    }[norm]


def whole(kernel, layers):
    return kernel.among(np.arange(kernel.num_nodes), [layers])[layers]


def small_graph(nodes=70, width=5, isolated=2):
    rng = np.random.default_rng(0)
    upper = np.triu(rng.random((nodes, nodes)) < 4 / nodes, 1)
    upper[:isolated] = False
    return (upper + upper.T).astype(float), rng.standard_normal((nodes, width))


def plain_recursion(s, x, activation, skip, alpha, layers):
    g = x @ x.T
    p = (1 - alpha) * s + alpha * np.eye(len(s))
    sigma, w, r = {
        "none": (s @ g @ s.T, 1, 0),
        "pc": (s @ g @ s.T, 1, s @ g @ s.T),
        "alpha": (p @ g @ p.T, (1 - alpha) ** 2, alpha**2 * g),
    }[skip]
    theta = sigma
    for _ in range(layers - 1):
        e, slope = sigma, 1
        if activation == "relu":
            q = np.sqrt(np.outer(np.diag(sigma), np.diag(sigma)))
            u = np.divide(sigma, q, out=np.zeros_like(q), where=q > 0).clip(-1, 1)
            np.fill_diagonal(u, 1)
            e, slope = q * (u * (np.pi - np.arccos(u)) + np.sqrt(1 - u**2)) / np.pi, 1 - np.arccos(u) / np.pi
        sigma = w * s @ e @ s.T + r
        theta = w * s @ (theta * slope) @ s.T + sigma
    return theta


@all_pairs
@pytest.mark.parametrize("norm", NORMS)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_one_pass_gives_the_plain_recursion_at_every_depth(activation, skip, norm, form):
    adjacency, x = small_graph()
    s, nodes = convolution(adjacency, norm), np.array([5, 0, 69, 33, 17, 40])
    blocks = KERNELS[activation](form(s), form(x), skip, 0.3).among(nodes, [5, 1, 2])
    assert set(blocks) == {1, 2, 5}
    for layers, block in blocks.items():
        expected = plain_recursion(s, x, activation, skip, 0.3, layers)[np.ix_(nodes, nodes)]
        np.testing.assert_allclose(block, expected, rtol=0, atol=1e-7 * expected.max())


@all_pairs
def test_kernel_is_symmetric_positive_and_follows_a_relabelling(activation, skip):
    adjacency, x = small_graph()
    s, order = convolution(adjacency, "row"), np.random.default_rng(1).permutation(len(x))
    theta = whole(KERNELS[activation](sparse.csr_array(s), x, skip), 4)
    relabelled = whole(KERNELS[activation](sparse.csr_array(s[order][:, order]), x[order], skip), 4)
    tolerance = 1e-7 * theta.max()
    np.testing.assert_allclose(theta, theta.T, atol=tolerance)
    np.testing.assert_allclose(relabelled, theta[order][:, order], atol=tolerance)
    assert np.linalg.eigvalsh(theta).min() > -tolerance


def test_linear_kernel_without_skips_is_a_power_of_the_convolution():
    adjacency, x = small_graph()
    s = convolution(adjacency, "col")
    propagated = np.linalg.matrix_power(s, 4) @ x
    np.testing.assert_allclose(whole(LinearKernel(s, x), 4), 4 * propagated @ propagated.T, atol=1e-12)


@pytest.mark.parametrize("skip", ["none", "pc", "alpha"])
@pytest.mark.parametrize("layers", [1, 2, 4])
def test_linear_kernel_acts_without_being_formed(skip, layers):
    adjacency, x = small_graph()
    s, nodes = convolution(adjacency, "row"), np.arange(10, 70)
    kernel = LinearKernel(sparse.csr_array(s), x, skip, 0.3)
    theta = plain_recursion(s, x, "linear", skip, 0.3, layers)
    np.testing.assert_allclose(kernel.outputs(kernel.weights(x, layers), layers), theta @ x, atol=1e-10)
    assert kernel.largest_entry(nodes, layers) == pytest.approx(theta[10:, 10:].max())


def empirical_kernel(s, x, activation, skip, alpha, *, generator, hidden_layers=2, width=512):
    """The Gram matrix of each node's output gradient over all trained weights of one random network."""

    def draw(rows, columns):
        return torch.randn(rows, columns, generator=generator)

    h0 = x @ draw(x.shape[1], width) / width**0.5
    signal = {"none": s @ x, "pc": s @ h0, "alpha": (1 - alpha) * s @ h0 + alpha * h0}[skip]
    weights = [draw(signal.shape[1], width), *(draw(width, width) for _ in range(hidden_layers - 1)), draw(width, 1)]
    out = signal @ weights[0].requires_grad_()
    for weight in weights[1:]:
        a = out.relu() * (2 / width) ** 0.5 if activation == "relu" else out / width**0.5
        signal = {"none": s @ a, "pc": s @ (a + h0), "alpha": (1 - alpha) * s @ a + alpha * h0}[skip]
        out = signal @ weight.requires_grad_()
    gradients = [torch.autograd.grad(score, weights, retain_graph=True) for score in out[:, 0]]
    jacobian = torch.stack([torch.cat([part.flatten() for part in gradient]) for gradient in gradients])
    return (jacobian @ jacobian.T).numpy()


@all_pairs
def test_kernel_is_that_of_a_wide_network(activation, skip):
    adjacency = np.zeros((6, 6))
    adjacency[[0, 0, 0, 1, 2, 3, 4], [1, 2, 3, 2, 4, 4, 5]] = 1
    s, x = convolution(adjacency + adjacency.T, "row"), np.random.default_rng(0).standard_normal((6, 4))
    generator = torch.Generator().manual_seed(0)
    tensors = torch.tensor(s).float(), torch.tensor(x).float()
    finite = np.mean([empirical_kernel(*tensors, activation, skip, 0.3, generator=generator) for _ in range(20)], 0)
    theta = whole(KERNELS[activation](s, x, skip, 0.3), 3)
    assert np.linalg.norm(finite - theta) / np.linalg.norm(theta) < 0.1


class Population:
    """The expected adjacency of a DC-SBM whose two classes have the same propensities, summing to 1 in all."""

    n, p, q, r = 20, 0.8, 0.2, 0.6

    def __init__(self, propensities=None):
        half = np.linspace(0.1, 1, 10) if propensities is None else propensities
        self.pi = np.tile(half, 2) / (2 * half.sum())
        self.gamma = np.sum(self.pi**2)
        self.sign = np.kron([[1, -1], [-1, 1]], np.ones((10, 10)))

    def kernel(self, norm, layers, skip="none", activation="linear"):
        adjacency = np.outer(self.pi, self.pi) * np.where(self.sign > 0, self.p, self.q)
        return whole(KERNELS[activation](convolution(adjacency, norm), np.eye(self.n), skip, 0.1), layers)

    def zeta(self, *args):
        theta = self.kernel(*args)
        return theta[self.sign > 0].mean() - theta[self.sign < 0].mean()


@pytest.mark.parametrize("layers", [1, 2, 3, 6])
def test_population_kernels_have_their_closed_forms(layers):
    m = Population()
    rho, pairs = m.r ** (2 * layers), np.outer(m.pi, m.pi)
    scales = {
        "row": m.gamma,
        "col": m.n * pairs,
        "sym": np.sqrt(pairs),
        "adj": pairs / m.gamma * (m.gamma * (m.p + m.q) / (2 * m.n)) ** (2 * layers),
    }
    for norm, scale in scales.items():
        np.testing.assert_allclose(m.kernel(norm, layers), layers * scale * (1 + m.sign * rho), rtol=1e-10)
    zetas = [m.zeta(norm, layers) for norm in ("row", "col", "sym")]
    expected = 2 * layers * rho * np.array([m.gamma, 1 / m.n, np.sqrt(m.pi).sum() ** 2 / m.n**2])
    np.testing.assert_allclose(zetas, expected, rtol=1e-9)
    assert zetas[0] > zetas[1] > zetas[2]


def test_normalisations_agree_when_degrees_do():
    m = Population(np.ones(10))
    assert m.zeta("row", 3) == pytest.approx(m.zeta("col", 3)) == pytest.approx(m.zeta("sym", 3))


def test_skips_keep_their_separability_at_great_depth():
    m = Population()
    four_layers = m.gamma * sum(k * (1 + m.sign * m.r ** (2 * k)) for k in range(1, 5))
    np.testing.assert_allclose(m.kernel("row", 4, "pc"), four_layers)
    assert m.zeta("row", 60, "pc") == pytest.approx(2 * m.gamma * m.r**2 / (1 - m.r**2) ** 2)
    limit = 0.1**2 * (2 / m.n + 2 * m.gamma * ((1 - 0.9**2 * m.r**2) ** -2 - 1))
    assert m.zeta("row", 60, "alpha") == pytest.approx(limit)
    assert abs(m.zeta("row", 60)) < 1e-12


def test_relu_separability_falls_more_slowly_than_linear():
    m = Population()
    relu = np.array([m.zeta("row", layers, "none", "relu") for layers in (2, 3, 6)])
    linear = np.array([m.zeta("row", layers) for layers in (2, 3, 6)])
    np.testing.assert_allclose(relu / linear, [1.04, 1.3, 5], rtol=0.05)
    assert relu[0] > relu[1] > relu[2]
    assert m.zeta("row", 16, "pc", "relu") > m.zeta("row", 8, "pc", "relu")

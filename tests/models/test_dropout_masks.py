import numpy as np
import pytest
import torch
from scipy import sparse

from gnnsearch.models.nn import constant
from gnnsearch.models.nn.constant import Constant, Table
from gnnsearch.models.nn.layers import Dropout
from gnnsearch.models.nn.repeats import Repeats
from gnnsearch.models.nn.rows import Rows
from tests.training.toys import DEVICES


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("rate", [0.1, 0.5, 0.83])
def test_masks_drop_at_the_rate_and_independently(rate, device):
    repeats, counts = Repeats([0, 1], torch.device(device)), np.array([200_001] * 2)
    masks = torch.cat([repeats.mask(counts, 200_001, rate) for _ in range(2)]).cpu()
    assert masks.unique().tolist() == [0, 1]
    np.testing.assert_allclose(1 - masks.mean(1), rate, atol=0.005)
    np.testing.assert_allclose(np.corrcoef(torch.cat([masks, masks.roll(1, 1)])), np.eye(8), atol=0.01)


@pytest.mark.parametrize("relu", [False, True])
@pytest.mark.parametrize("rate", [0.3, 0.5])
def test_dropout_is_a_scaled_mask_in_both_directions(rate, relu):
    x = torch.randn(2, 7, 5, generator=torch.Generator().manual_seed(0), requires_grad=True)
    rows, cpu = Rows.of([np.arange(7)] * 2, 7), torch.device("cpu")
    mask = Repeats([3, 4], cpu).mask(rows.sizes * 5, 35, rate).view(x.shape)
    layer = Dropout(Repeats([3, 4], cpu), rate, relu=relu)
    ours, expected = layer(x, rows), (x.relu() if relu else x) * mask / (1 - rate)
    torch.testing.assert_close(ours, expected)
    torch.testing.assert_close(*(torch.autograd.grad(y.sin().sum(), x) for y in (ours, expected)))
    assert torch.equal(layer.eval()(x, rows), x.relu() if relu else x)


@pytest.mark.parametrize("store", [np.asarray, sparse.csr_array])
def test_input_dropout_masks_the_gradient_as_it_masked_the_product(store):
    columns = (np.random.default_rng(0).random((30, 12)) < 0.4).astype(np.float32)
    cpu, rows = torch.device("cpu"), Rows.of([np.arange(0, 30, 2), np.arange(9)], 30)
    dropped = Constant(Table(store(columns), cpu), rows).dropped(Repeats([0, 1], cpu), 0.5)
    weight = torch.eye(12).repeat(2, 1, 1).requires_grad_()
    seen = dropped.times([weight], None)
    grad = torch.randn(seen.shape, generator=torch.Generator().manual_seed(0))
    seen.backward(grad)
    torch.testing.assert_close(weight.grad, seen.detach().mT @ grad)
    kept, whole = seen.detach().numpy()[rows.real], columns[rows.ids[rows.real]]
    assert set(kept[whole == 1]) == {0, 2}
    assert not kept[whole == 0].any()


@pytest.mark.parametrize("rate", [0.5, 0.2])
def test_input_dropout_in_blocks_equals_dropout_at_once(rate, monkeypatch):
    columns = np.random.default_rng(0).standard_normal((300, 11), np.float32)
    cpu, rows = torch.device("cpu"), Rows.of([np.arange(290), np.arange(0, 300, 2)], 300)
    weight, bias = torch.rand(2, 11, 3, requires_grad=True), torch.rand(2, 1, 3, requires_grad=True)

    def product_and_gradients():
        product = Constant(Table(columns, cpu), rows).dropped(Repeats([0, 1], cpu), rate).times([weight], bias)
        return product, *torch.autograd.grad(product.sin().sum(), [weight, bias])

    at_once = product_and_gradients()
    monkeypatch.setattr(constant, "BLOCK", 100)
    torch.testing.assert_close(product_and_gradients(), at_once, rtol=1e-4, atol=1e-4)

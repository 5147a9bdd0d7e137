"""warpfit.torch_scatter's axes, broadcasts, empty groups, ties and `out`, against plain loops."""

import itertools

import pytest
import torch
from torch.testing import assert_close

import warpfit
import warpfit.torch_scatter as ts
from warpfit.torch_scatter.utils import broadcast

SHAPE, SLOTS = (2, 5, 3), 4
any_reducer = pytest.mark.parametrize("reduce", ["sum", "mean", "min", "max"])
any_dtype = pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32, torch.int32])


def looped(src, index, dim, reduce, rounding="floor"):
    """`index` has the shape of `src`. Entries whose index is -1 are in no slot."""
    src, index = src.cpu().movedim(dim, -1), index.cpu().movedim(dim, -1)
    values = torch.zeros(*src.shape[:-1], SLOTS, dtype=src.dtype)
    positions = torch.full(values.shape, src.shape[-1])
    for *line, slot in itertools.product(*map(range, values.shape)):
        (members,) = (index[tuple(line)] == slot).nonzero(as_tuple=True)
        group, at = src[tuple(line)][members], (*line, slot)
        if len(group) == 0:
            continue
        if reduce in ("min", "max"):
            values[at] = getattr(group, reduce)()
            positions[at] = members[group == values[at]][0]
        else:
            how = None if src.is_floating_point() else rounding
            values[at] = group.sum().div(len(group) if reduce == "mean" else 1, rounding_mode=how)
    values, positions = values.movedim(-1, dim), positions.movedim(-1, dim)
    return (values, positions) if reduce in ("min", "max") else values


def same(got, wanted):
    assert all(x.is_contiguous() for x in (got if isinstance(got, tuple) else [got]))
    assert_close(got, wanted, check_device=False)


def values_of(result):
    return result[0] if isinstance(result, tuple) else result


@any_reducer
@any_dtype
@pytest.mark.parametrize(
    ("dim", "shape"),
    [
        (0, (2,)),
        (1, (5,)),
        (-1, (3,)),
        (1, (1,)),
        (1, (2, 5)),
        (1, (1, 5, 3)),
        (0, SHAPE),
        (2, (2, 1, 3)),
    ],
)
def test_scatter(device, reduce, dtype, dim, shape):
    src = torch.randint(-3, 3, SHAPE, device=device).to(dtype)
    index = torch.randint(SLOTS, shape, device=device)
    full = broadcast(index, src, dim)
    wanted = looped(src, full, dim, reduce)
    for given in index, index.int(), full, full.contiguous():
        same(getattr(ts, f"scatter_{reduce}")(src, given, dim, dim_size=SLOTS), wanted)
        same(ts.scatter(src, given, dim, dim_size=SLOTS, reduce=reduce), values_of(wanted))
    for size in None, index.max() + 1:
        assert ts.scatter(src, index, dim, dim_size=size).shape[dim] == index.max() + 1


@any_reducer
@any_dtype
@pytest.mark.parametrize("indptr", [[[1, 1, 3, 4, 4]], [[0, 2, 2, 3, 5], [1, 1, 1, 3, 4]]], ids=str)
def test_segments(device, reduce, dtype, indptr):
    src = torch.randint(-3, 3, SHAPE, device=device).to(dtype)
    indptr = torch.tensor(indptr, device=device)
    owners = (torch.arange(5, device=device)[:, None] >= indptr[:, None]).sum(-1) - 1
    wanted = looped(src, owners[..., None].expand(SHAPE), 1, reduce, "trunc")
    same(getattr(ts, f"segment_{reduce}_csr")(src, indptr), wanted)
    out = src.new_full((2, SLOTS, 3), 9)
    assert ts.segment_csr(src, indptr, out, reduce) is out
    same(out, values_of(wanted))

    spread = ts.gather_csr(out, indptr, torch.full_like(src, 9))
    owners = owners.expand(2, 5)
    inside = ((owners >= 0) & (owners < SLOTS))[..., None]
    owners = owners.clamp(0, SLOTS - 1)
    same(spread, torch.where(inside, ts.gather_coo(out, owners), 9))
    same(ts.gather_coo(out, owners), out.gather(1, owners[..., None].expand(SHAPE)))
    wanted = looped(src, owners[..., None].expand(SHAPE), 1, reduce, "trunc")
    same(getattr(ts, f"segment_{reduce}_coo")(src, owners, dim_size=SLOTS), wanted)


def test_out_takes_part(device):
    src, index = (
        torch.tensor([4.0, 2.0, 3.0], device=device),
        torch.tensor([0, 0, 2], device=device),
    )
    for reduce, wanted in [
        ("sum", [9, 3, 6]),
        ("mul", [24, 3, 9]),
        ("mean", [4.5, 3, 6]),
        ("min", [2, 3, 3]),
        ("max", [4, 3, 3]),
    ]:
        out = torch.full_like(src, 3)
        assert ts.scatter(src, index, out=out, reduce=reduce) is out
        assert out.tolist() == wanted
    assert ts.scatter_max(src, index, out=torch.full_like(src, 3))[1].tolist() == [0, 3, 3]


def test_out_is_combined_before_rounding_and_keeps_its_nan(device):
    src, index = (
        torch.full((2,), 40000.0, device=device).half(),
        torch.zeros(2, device=device).long(),
    )
    assert ts.scatter_sum(src, index, out=-src[:1]).item() == 40000
    assert ts.scatter_mul(src, index, out=0 * src[:1]).item() == 0
    assert ts.scatter_max(src, index, out=torch.nan * src[:1])[0].isnan()


def test_statistics(device):
    src = torch.tensor([1.0, 4.0, 2.0, 1000.0], device=device)
    index = torch.tensor([0, 0, 0, 2], device=device)
    assert_close(
        ts.scatter_std(src, index).tolist(), [src[:3].std().item(), 0.0, 0.0], rtol=1e-5, atol=0
    )
    total = src[:3].logsumexp(0).item()
    assert_close(ts.scatter_logsumexp(src, index).tolist(), [total, 0.0, 1000.0], rtol=1e-6, atol=0)
    assert ts.scatter_softmax(src, index)[3] == 1
    assert ts.scatter_log_softmax(src - torch.inf, index)[3] == -torch.inf


def test_the_gradient_of_a_product_with_zeros(device):
    src = torch.tensor([0.0, 3, 2, 0, 0, 5], device=device, requires_grad=True)
    ts.scatter_mul(src, torch.tensor([0, 0, 0, 1, 1, 1], device=device)).sum().backward()
    assert src.grad.tolist() == [6, 0, 0, 0, 0, 0]


@pytest.mark.parametrize("bad", [-1, 2, 2**62])
def test_a_bad_index_does_not_reach_another_row(device, bad):
    index = torch.tensor([[0, 1], [bad, 0]], device=device)
    with pytest.raises(IndexError):
        ts.scatter_sum(torch.ones(2, 2, device=device), index, 1, dim_size=2)
        warpfit.synchronize()


@pytest.mark.parametrize("indptr", [[[0, 3], [1, 2]], [[0, 1], [-1, 2]]], ids=str)
def test_a_bad_offset_does_not_reach_another_row(device, indptr):
    with pytest.raises(IndexError):
        ts.segment_csr(torch.ones(2, 2, device=device), torch.tensor(indptr, device=device))
        warpfit.synchronize()


def test_bad_arguments_are_named():
    src, index = torch.ones(2, 3), torch.tensor([0, 1])
    for error, message, call in [
        (ValueError, r"index has the shape \(2,\)", lambda: ts.scatter(src, index)),
        (TypeError, "index must hold int32 or int64", lambda: ts.scatter(src, src)),
        (TypeError, "index must be a torch.Tensor", lambda: ts.scatter(src, [0])),
        (ValueError, "dim is 2", lambda: ts.scatter(src, index, 2)),
        (ValueError, "out has the shape", lambda: ts.scatter(src, index, 0, src.T)),
        (ValueError, "reduce must be one of", lambda: ts.segment_csr(src, index, reduce="mul")),
        (ValueError, "src must hold floating", lambda: ts.scatter_softmax(index, index)),
    ]:
        with pytest.raises(error, match=message):
            call()

"""Checks the extension against PyTorch and with gradcheck: python3 check.py"""

import os
import unittest
from collections.abc import Callable
from functools import partial

import torch
import warpfit_torch as wf
from torch.autograd import forward_ad, gradcheck
from torch.testing import assert_close

HAS_GPU = torch.cuda.is_available() or os.environ.get("WARPFIT_REQUIRE_GPU") == "1"


class OnHost(unittest.TestCase):
    device = "cpu"

    def setUp(self) -> None:
        torch.set_default_device(self.device)
        torch.manual_seed(1)
        self.offsets = torch.tensor([0, 3, 3, 4, 20])
        self.ids = torch.randint(6, (20,))

    def values(self, *shape: int) -> torch.Tensor:
        return torch.randn(shape, dtype=torch.float64, requires_grad=True)

    def layers(self) -> list[tuple[Callable[[torch.Tensor], torch.Tensor], torch.Tensor]]:
        """Each function of each argument that has a gradient, with a value for it."""
        table, weights, rows = self.values(7, 5), self.values(20), self.values(20, 3)
        bags = partial(wf.embedding_bag, ids=self.ids, offsets=self.offsets)
        by_index = partial(wf.reduce_by_index, index=self.ids, size=7)
        return [
            (bags, table),
            (partial(bags, weights=weights), table),
            (lambda given: bags(table, weights=given), weights),
            *((partial(by_index, reduce=reduce), rows) for reduce in ("sum", "mean", "max")),
            (partial(wf.segment_softmax, offsets=self.offsets), rows),
        ]

    def test_bags(self) -> None:
        table, weights = self.values(7, 5), self.values(20)
        for given in (None, weights):
            expected = torch.nn.functional.embedding_bag(
                self.ids, table, self.offsets[:-1], mode="sum", per_sample_weights=given
            )
            assert_close(wf.embedding_bag(table, self.ids, self.offsets, given), expected)
            self.assertTrue(gradcheck(wf.embedding_bag, (table, self.ids, self.offsets, given)))

    def test_bags_without_the_last_offset(self) -> None:
        table = self.values(7, 5)
        for starts in (self.offsets[:-1], self.offsets, self.offsets[:1]):
            expected = torch.nn.functional.embedding_bag(self.ids, table, starts, mode="sum")
            bags = partial(
                wf.embedding_bag, ids=self.ids, offsets=starts, include_last_offset=False
            )
            assert_close(bags(table), expected)
            self.assertTrue(gradcheck(bags, (table,)))

    def test_offsets_must_cover_every_entry(self) -> None:
        for offsets in (self.offsets[:-1], self.offsets[1:], torch.tensor([0, 9, 4, 20])):
            with self.assertRaisesRegex(ValueError, "from 0 to 20"):
                wf.embedding_bag(self.values(7, 5), self.ids, offsets)
            with self.assertRaisesRegex(ValueError, "from 0 to 20"):
                wf.segment_softmax(self.values(20), offsets)

    def test_reduce_by_index(self) -> None:
        for values in (self.values(20), self.values(20, 3)):
            for ours, theirs in (("sum", "sum"), ("mean", "mean"), ("max", "amax")):
                index = self.ids.reshape(-1, *[1] * (values.dim() - 1)).expand_as(values)
                expected = values.new_zeros(7, *values.shape[1:]).scatter_reduce(
                    0, index, values, theirs, include_self=False
                )
                reduce = partial(wf.reduce_by_index, index=self.ids, size=7, reduce=ours)
                assert_close(reduce(values), expected)
                self.assertTrue(gradcheck(reduce, (values,), nondet_tol=1e-12))

    def test_softmax(self) -> None:
        for scores in (self.values(20), self.values(20, 2, 3)):
            expected = torch.cat([s.softmax(0) for s in scores.split([3, 0, 1, 16])])
            assert_close(wf.segment_softmax(scores, self.offsets), expected)
            assert_close(wf.segment_softmax(scores.float(), self.offsets), expected.float())
            self.assertTrue(gradcheck(wf.segment_softmax, (scores, self.offsets)))

    def test_a_maximum_of_nan_has_a_gradient_of_nan(self) -> None:
        values = torch.tensor([1.0, torch.nan, 2.0], requires_grad=True)
        wf.reduce_by_index(values, torch.tensor([0, 0, 2]), 3, "max").sum().backward()
        assert_close(values.grad, torch.tensor([torch.nan, torch.nan, 1.0]), equal_nan=True)

    def test_second_derivatives_raise(self) -> None:
        for layer, values in self.layers():
            out = layer(values)
            for loss in (out.sum(), out.square().sum()):
                with self.assertRaisesRegex(RuntimeError, "no second derivative"):
                    torch.autograd.grad(loss, values, create_graph=True)
            with forward_ad.dual_level():
                dual = forward_ad.make_dual(torch.ones_like(out), torch.ones_like(out))
                with self.assertRaisesRegex(RuntimeError, "no second derivative"):
                    torch.autograd.grad(out, values, dual)

    def test_forward_derivatives_and_transforms_raise(self) -> None:
        for layer, values in self.layers():
            point, tangent = values.detach(), torch.ones_like(values)
            with forward_ad.dual_level(), self.assertRaisesRegex(RuntimeError, "jvp"):
                layer(forward_ad.make_dual(point, tangent))
            with self.assertRaisesRegex(RuntimeError, "no second derivative"):
                torch.autograd.functional.jvp(layer, point, tangent)
            for transform in (torch.func.jacfwd, torch.func.jacrev):
                with self.assertRaisesRegex(RuntimeError, "functorch"):
                    transform(layer)(point)

    def test_bare_operators_do_not_lose_a_derivative(self) -> None:
        table = self.values(7, 5)
        with self.assertRaisesRegex(RuntimeError, "no derivative"):
            wf.ops.gather(table, self.ids)
        with forward_ad.dual_level(), self.assertRaisesRegex(RuntimeError, "no derivative"):
            wf.ops.gather(forward_ad.make_dual(table.detach(), torch.ones_like(table)), self.ids)

    def test_deterministic_mode_repeats_the_bits(self) -> None:
        self.addCleanup(torch.use_deterministic_algorithms, False)
        size = 1 << 18
        ids, offsets = torch.randint(50, (size,)), torch.tensor([0, 5, 5, 1000, size])
        by_index = partial(wf.reduce_by_index, index=ids, size=51)
        for layer, rows in (
            *((partial(by_index, reduce=reduce), size) for reduce in ("sum", "mean", "max")),
            (partial(wf.embedding_bag, ids=ids, offsets=offsets), 50),
            (partial(wf.segment_softmax, offsets=offsets), size),
        ):
            for width in (1, 8):
                values = torch.rand(rows, width, requires_grad=True)
                torch.use_deterministic_algorithms(False)
                expected = layer(values.double()).float()
                gradient = torch.rand_like(expected)
                torch.use_deterministic_algorithms(True)
                outs = [layer(values) for _ in range(5)]
                runs = [(out, *torch.autograd.grad(out, values, gradient)) for out in outs]
                assert_close(outs[0], expected, rtol=1e-3, atol=1e-9)
                for run in runs[1:]:
                    assert_close(run, runs[0], rtol=0, atol=0)

    def test_bad_input(self) -> None:
        with self.assertRaisesRegex(RuntimeError, r"indices\[1\] is 9"):
            wf.reduce_by_index(self.values(2), torch.tensor([0, 9]), 3)
            wf.synchronize()
        with self.assertRaisesRegex(RuntimeError, "Long"):
            wf.segment_softmax(self.values(20), self.offsets.int())


@unittest.skipUnless(HAS_GPU, "there is no GPU")
class OnGpu(OnHost):
    device = "cuda"

    def test_tensors_share_a_device(self) -> None:
        for layer, values in self.layers():
            with self.assertRaisesRegex(ValueError, "one device"):
                layer(values.cpu())

    def test_checks_offsets_without_waiting_in_a_capture(self) -> None:
        graph = torch.cuda.CUDAGraph()
        wf.check_offsets(self.offsets, 20, "")
        with torch.cuda.graph(graph):
            wf.check_offsets(self.offsets, 20, "")
            lengths = self.offsets.diff()
        graph.replay()
        self.assertEqual(lengths.tolist(), [3, 0, 1, 16])

    def test_runs_on_the_current_stream(self) -> None:
        values = torch.zeros(20)
        torch.cuda.synchronize()
        with torch.cuda.stream(torch.cuda.Stream()):
            wf.reduce_by_index(values, self.ids, 7)  # a first call may wait
            torch.cuda._sleep(200_000_000)
            total = wf.reduce_by_index(values.fill_(1), self.ids, 7).sum().item()
        self.assertEqual(total, 20)

    def test_draws_scratch_from_the_caching_allocator(self) -> None:
        keys = torch.randint(1 << 20, (1 << 22,))
        torch.cuda.reset_peak_memory_stats()
        results = wf.ops.group(keys, 1 << 20)
        scratch = torch.cuda.max_memory_allocated() - torch.cuda.memory_allocated()
        self.assertGreater(scratch, 4 * len(results[0]))


if __name__ == "__main__":
    unittest.main()

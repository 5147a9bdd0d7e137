"""Checks the extension against PyTorch and with gradcheck: python3 check.py"""

import os
import unittest
from functools import partial

import torch
import warpfit_torch as wf
from torch.autograd import gradcheck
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

    def test_bags(self) -> None:
        table, weights = self.values(7, 5), self.values(20)
        for given in (None, weights):
            expected = torch.nn.functional.embedding_bag(
                self.ids, table, self.offsets[:-1], mode="sum", per_sample_weights=given
            )
            assert_close(wf.embedding_bag(table, self.ids, self.offsets, given), expected)
            for offsets in (self.offsets, self.offsets[1:-1]):
                self.assertTrue(gradcheck(wf.embedding_bag, (table, self.ids, offsets, given)))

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
            for offsets in (self.offsets, self.offsets[1:-1]):
                self.assertTrue(gradcheck(wf.segment_softmax, (scores, offsets)))

    def test_bad_input(self) -> None:
        with self.assertRaisesRegex(RuntimeError, r"indices\[1\] is 9"):
            wf.reduce_by_index(self.values(2), torch.tensor([0, 9]), 3)
            wf.synchronize()
        with self.assertRaisesRegex(RuntimeError, "Long"):
            wf.segment_softmax(self.values(20), self.offsets.int())


@unittest.skipUnless(HAS_GPU, "there is no GPU")
class OnGpu(OnHost):
    device = "cuda"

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

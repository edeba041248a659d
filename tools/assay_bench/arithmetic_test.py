"""Tests the counts and ratios of tools/bench against values worked out on paper."""

import unittest
from functools import partial

from .operations import Candidate, Shape, Work, prefill_work, tree_work
from .table import Kind, Line
from .turns import fifths, take_turns

# A layer has q 24, k 12, v 12, o 24 and three matrices of 20: 132 weights. The head has 40.
TINY = Shape(layers=2, width=4, query_width=6, key_width=3, inner_width=5, vocabulary=10)

SMOLLM2 = {
    "num_hidden_layers": 30,
    "hidden_size": 576,
    "num_attention_heads": 9,
    "num_key_value_heads": 3,
    "intermediate_size": 1536,
    "vocab_size": 49152,
}


class OperationsTest(unittest.TestCase):
    def test_prefill_counts_no_hidden_key_and_no_unused_last_layer(self) -> None:
        # First layer: 3 * 132, and 1 + 2 + 3 keys at 12 each. Last: 132 + 2 * 24, and 3 keys. Then the head.
        self.assertEqual(TINY.operations(prefill_work(3)), 2 * (396 + 72 + 180 + 36 + 40))

    def test_shared_tokens_count_once_and_last_tokens_never(self) -> None:
        # The nodes 7, 7-8 and 7-8-1 see 3, 4 and 5 keys; the last two predict.
        candidates = [Candidate([7, 8], [1, 9]), Candidate([7, 8], [1, 5]), Candidate([7, 8], [2])]
        self.assertEqual(tree_work(2, candidates), Work(rows=5, keys=15, outputs=2, output_keys=9))

    def test_the_same_token_under_another_parent_is_another_row(self) -> None:
        self.assertEqual(tree_work(1, [Candidate([1, 3], [9]), Candidate([2, 3], [9])]).rows, 5)

    def test_a_candidate_without_context_is_predicted_by_the_prompt(self) -> None:
        self.assertEqual(tree_work(3, [Candidate([], [4])]), Work(rows=3, keys=6, outputs=1, output_keys=3))

    def test_step_bytes_follow_the_storage_and_count_a_tied_head_once(self) -> None:
        # The checkpoint has 134,515,008 parameters, of which 61 norms hold 35,136.
        self.assertEqual(Shape.of(SMOLLM2).step_bytes("bfloat16"), 2 * 134_479_872)
        self.assertEqual(Shape.of(SMOLLM2).step_bytes("float32"), 4 * 134_479_872)

    def test_a_row_holds_every_cache_but_one_layer_of_activations(self) -> None:
        # Cache 12; residual and norm 8, q k v 12, attention's output 6, gate and up 10.
        self.assertEqual(TINY.row_bytes(), 4 * 48)


class TableTest(unittest.TestCase):
    def test_a_speed_up_is_the_ratio_of_means_not_the_mean_of_ratios(self) -> None:
        line = Line("w", "peer", "ms", [100, 300], [1000, 1200], 6)
        self.assertEqual(
            line.markdown(), "| w | peer | 200 ms | 1,100 ms | 5.50× | 4.00× to 10.00× | 2 | ≥ 6× | missed |"
        )

    def test_a_share_is_ours_over_the_limit(self) -> None:
        line = Line("w", "peak", "GB/s", [36.9], [41], 0.8, Kind.SHARE)
        self.assertEqual(line.markdown(), "| w | peak | 36.9 GB/s | 41 GB/s | 90.0% |  | 1 | ≥ 80% | met |")

    def test_a_cost_misses_when_it_is_higher(self) -> None:
        self.assertIs(Line("w", "a", "ms", [11], [10], 1, Kind.COST).met, False)
        self.assertIs(Line("w", "a", "ms", [9], [10], 1, Kind.COST).met, True)

    def test_nothing_is_allowed_where_the_other_side_counts_none(self) -> None:
        self.assertIs(Line("w", "a", "changed", [1], [0], 1, Kind.COST).met, False)
        self.assertIs(Line("w", "a", "changed", [0], [0], 1, Kind.COST).met, True)

    def test_rounding_does_not_meet_a_target(self) -> None:
        self.assertIs(Line("w", "a", "ms", [1000], [1999], 2).met, False)


class TurnsTest(unittest.TestCase):
    def test_no_side_always_goes_first(self) -> None:
        clock = partial(next, iter(range(6)))
        self.assertEqual(take_turns({"a": clock, "b": clock}, 3), {"a": [0, 3, 4], "b": [1, 2, 5]})

    def test_a_slow_row_still_gets_a_turn(self) -> None:
        self.assertEqual([fifths(2, repeats) for repeats in (1, 5, 6)], [1, 2, 3])

// The numbers that were found by measuring, and not by reasoning.
//
// Each changes speed only. The benchmark case that shows its effect stands beside it in brackets:
// after a change, run that case and the map. There is one table so far, for Hopper, and the other
// architectures use it too. thresholds_for() scales the sizes to the device's caches and to its
// number of multiprocessors.
#pragma once

#include <cstddef>
#include <cstdint>

namespace warpfit::detail {

/// A number that depends on a size in bytes, such as that of a thread's states.
template <class Value>
struct by_bytes {
  Value up_to_4;
  Value up_to_8;
  Value up_to_16;
  Value up_to_32;
  Value above;

  constexpr Value operator()(std::size_t bytes) const {
    if (bytes <= 8) return bytes <= 4 ? up_to_4 : up_to_8;
    if (bytes <= 32) return bytes <= 16 ? up_to_16 : up_to_32;
    return above;
  }
};

/// "Resident" is the blocks that a multiprocessor is to hold, which sets a kernel's registers. A
/// "batch" is the loads that a thread has in flight.
struct hopper {
  /// The choice among the library's routes for segments.
  struct segments {
    static constexpr int too_short_for_a_block = 64;  // [segments_sum_of_32]
    static constexpr int enough_threads = 128;  // for each multiprocessor [segments_few_of_4096]
  };

  /// Both kernels of the route `teams`.
  struct teams {
    static constexpr int turns_below = 6;         // a mean length [segments_sum_of_4]
    static constexpr int most_turns = 4;          // [segments_sum_of_4]
    static constexpr int two_waves_from = 256;    // a mean length [segments_few_of_4096]
    static constexpr int short_for_a_team = 32;   // entries [segments_power_law]
    static constexpr int least_for_a_helper = 8;  // entries of a thread [segments_sum_in_8_parts]

    // How many owner blocks there are for each helper block [bags_rmat_rows_64].
    static constexpr int owners_for_a_helper = 32;
    static constexpr int long_owners_for_a_helper = 8;
    static constexpr int long_owners_from = 12;  // a mean length
    static constexpr int helper_waves = 4;

    static constexpr int general_waves = 8;  // of owners in the general form [bags_narrow_indices]
    static constexpr int doubted_entries = 1 << 26;  // see doubts_plan [bags_part]
  };

  struct row_loop {
    int resident;
    int own_batch;     // of an owner that is alone
    int shared_batch;  // of teams that share a segment
  };

  struct row_teams {
    static constexpr int threads = 256;
    static constexpr int state_bytes = 64;  // of a thread [segments_of_rows_32]

    // By the bytes of a thread's states.
    static constexpr by_bytes<row_loop> memory{// [segments_of_rows_32, column_sums_33]
                                               {6, 8, 4},
                                               {6, 4, 4},
                                               {6, 4, 4},
                                               {4, 4, 4},
                                               {3, 4, 4}};
    static constexpr by_bytes<row_loop> bags{// [bags_rows_16_weighted, bags_rows_128_weighted]
                                             {6, 4, 8},
                                             {5, 4, 4},
                                             {5, 4, 4},
                                             {4, 4, 4},
                                             {3, 4, 4}};
    static constexpr row_loop lookup{6, 4, 4};         // no weights [bags_rows_128]
    static constexpr row_loop eight_columns{5, 4, 4};  // of 4 bytes each [bags_embedding_f16]

    // The widest teams [bags_rows_128, column_sums_1024].
    static constexpr int lanes = 64;
    static constexpr int lanes_in_one_segment = 32;
    static constexpr int rows_for_a_team = 64;

    static constexpr int doubted_mean = 96;  // a length [bags_part]
    static constexpr int unsure_waves = 6;   // of owners that may find nothing [bags_counted]
  };

  struct element_teams {
    /// Few, since a block stays until its slowest warp is done [segments_power_law].
    static constexpr int threads = 128;

    // By the bytes of a state [segments_sum_of_32, segments_argmax_of_32, bags_weighted].
    static constexpr by_bytes<int> resident_on_memory{12, 10, 10, 8, 8};
    static constexpr by_bytes<int> resident{10, 8, 8, 8, 8};

    // What a thread takes of a segment of the mean length. A wide state is dear to pass between
    // threads [segments_sum_of_32, segments_average_of_32, bags_weighted].
    static constexpr by_bytes<int> usual_packs{6, 6, 12, 12, 12};
    static constexpr int bag_entries = 8;

    // Of threads that share a segment, of one that is alone, and of a warp [the same cases].
    static constexpr int batch = 4;
    static constexpr by_bytes<int> bag_batch{8, 8, 4, 4, 4};
    static constexpr int lone_batch = 2;
    static constexpr int lone_bag_batch = 4;
    static constexpr int warp_batch = 8;

    static constexpr int doubted_mean = 512;  // a length [segments_part]
    static constexpr int unsure_waves = 2;    // of owners that may find nothing [first_segments]
    static constexpr int longest_side_by_side = 4;  // [the map's segments-all_1]
  };

  struct merge_path {
    static constexpr int threads = 256;
    static constexpr int input_bytes = 64;    // of a thread [segments_power_law]
    static constexpr int state_bytes = 128;   // of a thread [segments_argmax_of_32]
    static constexpr int longest_mean = 512;  // that repays it [segments_sum_of_1024]

    static constexpr int waves = 16;  // of blocks, which may find nothing [segments_part]

    static constexpr int resident_on_memory = 6;      // [segments_power_law]
    static constexpr int resident_on_light_view = 5;  // [view_segments]
    static constexpr int resident_on_view = 4;
    static constexpr int resident_if_heavy = 3;  // [bags_weighted_power_law]
  };

  struct scatter_reduce {
    static constexpr int small_waves = 2;  // up to which a thread takes one value [histogram_small]
    static constexpr int short_items = 4;  // of a thread beyond that [the map's scatter_reduce]
    static constexpr int sorted_from_row_bytes = 512;  // [scatter_add_rows_128]
  };

  struct move_loop {
    int threads;
    int batch;
    int items;  // of a thread in a tile
  };

  /// The direct gather and scatter, by the bytes of a word. A gather's threads hold their block
  /// until the slowest load is back, so its blocks are smaller.
  struct moves {
    static constexpr by_bytes<move_loop> gathered_elements{// [gather_sorted, gather_small_table]
                                                           {128, 8, 8},
                                                           {128, 4, 8},
                                                           {128, 4, 4},
                                                           {},
                                                           {}};
    static constexpr by_bytes<move_loop> scattered_elements{// [scatter_permutation]
                                                            {256, 8, 8},
                                                            {256, 4, 4},
                                                            {256, 4, 4},
                                                            {},
                                                            {}};
    /// Narrow words take two batches, to spread the cost of starting a thread.
    static constexpr by_bytes<move_loop> rows{// [gather_rows_16, gather_lists_of_3]
                                              {128, 6, 12},
                                              {256, 4, 4},
                                              {256, 4, 4},
                                              {},
                                              {}};
    static constexpr by_bytes<move_loop> views{// [view_gather_reversed]
                                               {128, 8, 8},
                                               {128, 4, 4},
                                               {128, 4, 4},
                                               {128, 1, 1},
                                               {128, 1, 1}};
    static constexpr move_loop zips{256, 8, 8};         // [gather_zip_of_3_sorted]
    static constexpr move_loop narrow_rows{128, 8, 8};  // [gather_rows_33]
    static constexpr move_loop small{256, 1, 1};        // [gather_few_consecutive]
    static constexpr int small_waves = 2;               // up to which a call is small
  };
};

using fitted = hopper;

}  // namespace warpfit::detail

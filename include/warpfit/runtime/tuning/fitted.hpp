// The numbers that were found by measuring, and not by reasoning.
//
// Each changes speed only. The benchmark case that shows its effect stands beside it in brackets:
// after a change, run that case and the map. There is one table so far, for Hopper, and the other
// architectures use it too. thresholds_for() scales the sizes to the device's caches and to its
// number of multiprocessors.
#pragma once

#include <cstddef>
#include <cstdint>

#include <warpfit/core/config.hpp>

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
  struct segments {
    /// From this mean length by the bounds on, and so many entries, the offsets may well cover only
    /// a small part of the input [the forms' part].
    static constexpr int doubted_mean = 128;
    static constexpr int doubted_entries = 1 << 22;

    // The choice among the library's routes.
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

    static constexpr int general_waves = 8;  // of owners in the general form [first_segments]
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
    static constexpr by_bytes<row_loop> attention{// [program_attention_8_heads]
                                                  {},
                                                  {},
                                                  {5, 4, 4},
                                                  {5, 4, 4},
                                                  {3, 4, 4}};
    static constexpr row_loop lookup{6, 4, 4};         // no weights [bags_rows_128]
    static constexpr row_loop eight_columns{5, 4, 4};  // of 4 bytes each [bags_embedding_f16]

    // The widest teams [bags_rows_128, column_sums_1024].
    static constexpr int lanes = 64;
    static constexpr int lanes_in_one_segment = 32;
    static constexpr int rows_for_a_team = 64;
    static constexpr int column_entries = 16;  // of a thread [the forms' column_major]

    static constexpr int doubted_mean = 96;  // a length [bags_part]
    static constexpr int unsure_waves = 6;   // of owners that may find nothing [bags_part]
  };

  struct element_teams {
    /// Few, since a block stays until its slowest warp is done [segments_power_law].
    static constexpr int threads = 128;

    // By the bytes of a state [segments_sum_of_32, segments_argmax_of_32, bags_weighted].
    static constexpr by_bytes<int> resident_on_memory{12, 10, 10, 8, 8};
    static constexpr by_bytes<int> resident_on_bags{12, 8, 8, 8, 8};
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

    // The entries that an owner's lane takes before helpers would be faster, whose hand-over costs
    // 3 us [the map in a graph].
    static constexpr int short_for_a_lane = 128;
    static constexpr int short_bag_for_a_lane = 12;

    /// Beyond the first few hundred helpers, each must get this many times the least work [the
    /// map's slices].
    static constexpr int stretches_if_many = 4;

    // Mean lengths. The second is for segments in memory that would otherwise take the lean form,
    // which is a quarter faster on long ones [segments_part, segments_sum_of_1024].
    static constexpr int doubted_mean = 128;
    static constexpr int doubted_mean_if_lean = 8192;

    static constexpr int staged_from_mean = 6;  // [program_assembly]
    static constexpr int unsure_waves = 2;      // of owners that may find nothing [first_segments]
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

  /// The route `direct` of dot_each_row [row_dots_gathered].
  struct row_dots {
    static constexpr int threads = 128;
    static constexpr int lanes = 8;  // of a team

    // The rows that it has in flight. Fewer leave room for more warps, which hide the wait for the
    // indices of short rows.
    static constexpr int few_rows = 2;
    static constexpr int many_rows = 4;
    static constexpr int most_packs_for_few_rows = 32;
    WARPFIT_HOST_DEVICE static constexpr int resident(int rows) { return rows == few_rows ? 8 : 4; }

    // The loads of each row that a thread has in flight: of packs, and of single values.
    static constexpr int steps = 2;
    static constexpr int single_steps = 5;

    static constexpr int narrowest_bytes = 128;  // of a row with one head

    // The columns of a head. They are few if a multiprocessor gets under `enough_heads`.
    static constexpr int widest = 4096;
    static constexpr int widest_if_few = 256;
    static constexpr int enough_heads = 512;
  };

  struct scatter_reduce {
    static constexpr int small_waves = 2;  // up to which a thread takes one value [histogram_small]
    static constexpr int short_items = 4;  // of a thread beyond that [the map's scatter_reduce]
    static constexpr int counted_waves =
        8;  // of values that it takes of a count [the forms' count_far]
    static constexpr int sorted_from_row_bytes = 512;   // [scatter_add_rows_128]
    static constexpr int grouped_from_row_bytes = 192;  // [the forms' reduce_by_index]

    /// The entries of one thread between two samples for hot keys [scatter_add_zipf].
    static constexpr int longest_stretch = 1024;
    /// A block's cache of hot rows, which leaves the rest to L1 [scatter_add_zipf].
    static constexpr int cache_bytes = 192 << 10;
  };

  struct windows {
    /// Of a window in shared memory. What is left to L1 holds the loads in flight [gather_random].
    static constexpr int shared_bytes = 180 << 10;

    // The shortest mean run for which windows in shared memory pay. With shorter runs, L2 gets
    // about as many requests as it would with windows in L2. The scatters accept shorter runs,
    // because a write to L2 costs more than a read [the map].
    static constexpr int least_gathered_run = 3;
    static constexpr int least_scattered_run = 2;

    // With few windows in L2 the runs would be few and long, and the device would work on many
    // windows at once [scatter_rows_3].
    static constexpr int least_in_l2 = 256;
    static constexpr int most_in_l2 = 512;

    /// A call with more entries than so many of thresholds::window_setup_entries loses under a
    /// tenth to the launches that it turns out not to need [the forms' in_turns and queued].
    static constexpr int leased_setups = 6;

    static constexpr int gated_tiles = 4;  // of a direct kernel's block [gather_sorted]

    /// What each thing costs one entry, in a common unit of time [the map's routes `direct` and
    /// `windows`].
    struct costs {
      float request;            // to L2, on the direct route
      float miss;               // in L2, on the direct route
      float repeat;             // of a neighbour's row, on the direct route
      float binning_in_shared;  // beside one unit for each of the entry's bytes
      float binning_in_l2;
      float binning_in_l2_per_byte;
      float pass_in_l2;  // over one byte of the table
    };
    static constexpr costs gather{5, 26, -1, 6, 11, 1.25F, 0.25F};
    static constexpr costs scatter{13, 58, 0.8F, 5, 14, 1.65F, 0.5F};
    static constexpr costs merge{9.5F, 48, 0, 6, 14, 1.65F, 0.5F};
    static constexpr float stream = 1.6F;
    static constexpr float stream_per_byte = 0.45F;
    static constexpr float pass_in_shared = 0.4F;
  };

  /// When a column-major table is worth a detour [the forms' column_major].
  struct layouts {
    static constexpr int least_copied_columns = 4;
    static constexpr int least_values_read = 1 << 20;
    static constexpr int most_rows_for_a_read = 2;
    static constexpr int most_rows_for_a_winner = 4;
  };

  /// Small calls in one launch.
  struct one_block {
    static constexpr int usual_values = 1024;  // that a block reads, and that it clears
    static constexpr int least_columns = 8;
    static constexpr int values_for_a_slice = 128;  // of the output's rows
    static constexpr int most_groups = 1 << 18;

    /// By all blocks of a scatter into 16 bits [scatter_add_bf16_rows_64_few].
    static constexpr int most_indices_seen = 1 << 22;
  };

  /// Where argmin and argmax by index of rows take atomics [by_index_argmax_rows_64].
  struct by_index {
    static constexpr int grouped_from_columns = 16;
    static constexpr int grouped_from_values = 4 << 20;
  };

  /// A zip by index in one pass.
  struct zip_by_index {
    // By the words of a slot [each_3_aggregates_256, each_6_sums_6_groups].
    WARPFIT_HOST_DEVICE static constexpr int threads(int words) { return words <= 3 ? 1024 : 512; }
    WARPFIT_HOST_DEVICE static constexpr int batch(int words) { return words <= 8 ? 4 : 2; }
    static constexpr int most_arrays = 16;
    static constexpr int hashed_copy_shift = 3;  // [each_3_aggregates_zipf]
    static constexpr int most_slots_for_an_entry = 2;
  };

  struct scan {
    static constexpr int most_threads = 256;  // [scan_f32]
    static constexpr int stored_waves = 4;    // of a computed view [the forms' scan-costly]
    static constexpr by_bytes<int> resident{6, 6, 3, 3, 3};  // by the bytes of a state
  };

  struct select {
    static constexpr int tile_bytes = 32 << 10;  // six fill a multiprocessor [select_50_ordered]

    // From these sizes on, rows are moved by a second kernel [the forms' select-width].
    static constexpr int wide_row_bytes = 48;
    static constexpr int wide_bytes = 64 << 10;
  };

  struct chunks {
    static constexpr int threads = 256;          // [expand_power_law]
    static constexpr int segments = 4;           // of a thread in a chunk
    static constexpr int expanded_bytes = 128;   // of a thread in a piece [the forms' expand-width]
    static constexpr int doubted_segments = 12;  // in a chunk [the forms' part]
    static constexpr int resident = 4;
  };

  /// The slots of a small table [group_by_small_ordered].
  struct factorize {
    static constexpr int least_slots = 1 << 14;
    static constexpr int sparse_slots = 1 << 19;
  };

  struct lookup {
    /// A small table is kept sparse, in up to so many pairs of slots [lookup_in_few].
    static constexpr int sparse_pairs = 1 << 18;

    // The numbers of keys that get a filter, and its most words [program_tpch_3, lookup_in_many].
    static constexpr int filtered_from = 1 << 19;
    static constexpr int filtered_up_to = 1 << 24;
    static constexpr int filter_words = 1 << 22;
    static constexpr int misses_to_filter = 8;  // among a warp's last probes
  };

  struct order {
    static constexpr int chunk_tiles = 2;  // of sort_segments [sort_segments_of_32]

    // A tile is sorted by counting if a thread has up to so many keys to compare. To find a key's
    // segment costs as much as a few of them [sort_segments_of_8, the map's sort_segments].
    static constexpr int counted_steps = 300;
    static constexpr int steps_to_find = 8;

    // The choice of top_k's route and team, by the mean length [the map's top_k].
    static constexpr int sorted_below = 48;
    static constexpr int most_rounds = 8;  // the k of the route `direct` [program_experts]
    static constexpr int warps_up_to = 1024;
    static constexpr int few_by_warps_up_to = 8192;  // for a k of up to 32, in many segments

    // search_sorted builds its tree for so many values, and one for so many keys at least
    // [search_random_in_all].
    static constexpr int tree_from = 1 << 19;
    static constexpr int keys_for_a_value = 16;
  };

  struct softmax {
    static constexpr int thread_bytes = 64;   // of values in a tile [softmax_power_law]
    static constexpr int most_pieces = 2048;  // each merges the states of all in its segment

    // Where teams take whole segments of rows [the forms' softmax_segments-width].
    static constexpr int longest_mean_for_teams = 12;
    static constexpr int longest_for_a_team = 48;
    static constexpr int widest_for_teams = 128;  // columns

    /// Up to here a thread for each short segment is faster than tiles [program_experts].
    static constexpr int most_values_direct = 1 << 19;
  };

  /// The sizes from which a route repays its launches, on a device with this many multiprocessors.
  struct sizes {
    static constexpr int multiprocessors = 132;
    static constexpr int short_call_values = 4 << 20;    // [the map in a graph]
    static constexpr int grouped_bytes = 320 << 20;      // [the forms' reduce_by_index]
    static constexpr int sorted_row_bytes = 1 << 29;     // [scatter_add_rows_128]
    static constexpr int long_tile_indices = 1 << 26;    // [stencil_cube]
    static constexpr int merge_path_entries = 96 << 20;  // [segments_sum_of_32]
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
    static constexpr move_loop spread{256, 1, 1};       // [scatter_lists_rows_2048]
    static constexpr move_loop small{256, 1, 1};        // [gather_few_consecutive]
    static constexpr int small_waves = 2;               // up to which a call is small
  };
};

using fitted = hopper;

}  // namespace warpfit::detail

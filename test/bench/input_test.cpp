#include <cmath>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "harness/npy.hpp"
#include "harness/options.hpp"
#include "harness/real_input.hpp"
#include "harness/scoreboard.hpp"
#include "harness/tolerance.hpp"
#include "support/policies.hpp"

namespace test {
namespace {

using namespace std::string_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

std::string npy(const std::string& type, const std::string& shape, const std::string& data,
                const std::string& fortran = "False", char version = 1) {
  const std::string header =
      "{'descr': " + type + ", 'fortran_order': " + fortran + ", 'shape': " + shape + ", }  \n";
  std::string length(version == 1 ? 2 : 4, '\0');
  length[0] = static_cast<char>(header.size());
  return "\x93NUMPY"s + version + '\0' + length + header + data;
}

bench::npy_array read(const std::string& bytes) {
  std::istringstream in{bytes};
  return bench::read_npy(in, "a.npy");
}

TEST(npy, reads_any_integer_type_byte_order_and_version) {
  EXPECT_THAT(read(npy("'|i1'", "(2,)", "\x05\xff")).values, ElementsAre(5, -1));
  EXPECT_THAT(read(npy("'|u1'", "(2,)", "\x05\xff", "False", 2)).values, ElementsAre(5, 255));
  EXPECT_THAT(read(npy("'<i2'", "(2L,)", "\x01\x02\xfe\xff", "False", 3)).values,
              ElementsAre(513, -2));
  EXPECT_THAT(read(npy("'>u4'", "(1,)", "\xff\x00\x00\x01"s)).values, ElementsAre(0xff000001));
  EXPECT_THAT(read(npy("'>i8'", "(1,)", "\x00\x00\x00\x01\x00\x00\x00\x02"s)).values,
              ElementsAre(0x100000002));
}

TEST(npy, reads_both_memory_orders) {
  const std::string data = "\x01\x02\x03\x04\x05\x06";
  EXPECT_THAT(read(npy("'|i1'", "(2, 3)", data)).values, ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(read(npy("'|i1'", "(2, 3)", data, "True")).values, ElementsAre(1, 3, 5, 2, 4, 6));
  EXPECT_THAT(read(npy("'|i1'", "(2, 3)", data)).shape, ElementsAre(2, 3));
}

TEST(npy, names_what_is_wrong) {
  const std::pair<std::string, const char*> cases[] = {
      {npy("'<f4'", "(1,)", "abcd"), "floating-point"},
      {npy("'|b1'", "(1,)", "a"), "'|b1'"},
      {npy("[('a', '<i4')]", "(1,)", "abcd"), "records"},
      {npy("'<i4'", "(2,)", "abcde"), "truncated"},
      {npy("'<i4'", "(4611686018427387904, 4)", "abcd"), "claims"},
      {npy("'<i4'", "(99999999999999999999,)", "abcd"), "damaged header"},
      {npy("'<i4'", "(-1,)", "abcd"), "damaged header"},
      {npy("'<i4'", "(1, 1, 1)", "abcd"), "3 dimensions"},
      {npy("'<i4'", "()", "abcd"), "0 dimensions"},
      {npy("'<i4'", "(1,)", "abcd", "False", 4), "version 4"},
      {"PK\x03\x04....", ".npz"},
      {"1,2,3\n", "not a .npy file"},
      {"", "empty"},
  };
  for (const auto& bad : cases)
    EXPECT_THAT([&] { read(bad.first); }, throws_saying<bench::input_error>("a.npy", bad.second));
  const std::string whole = npy("'<i4'", "(2,)", "abcdefgh");
  for (std::size_t size = 1; size < whole.size(); ++size) {
    EXPECT_THAT([&] { read(whole.substr(0, size)); },
                throws_saying<bench::input_error>("truncated"));
  }
}

class own_arrays : public ::testing::Test {
 protected:
  void TearDown() override {
    for (const auto& file : {given.indices, given.offsets, given.keys})
      std::filesystem::remove(file.value_or(""));
  }

  static std::string written(const std::string& bytes) {
    std::string file = ::testing::TempDir() + std::to_string(std::random_device{}()) + ".npy";
    std::ofstream{file, std::ios::binary} << bytes;
    return file;
  }

  static std::string saved(const std::string& shape, const std::vector<char>& values) {
    return written(npy("'|i1'", shape, {values.begin(), values.end()}));
  }

  bench::options given;
};

TEST_F(own_arrays, lists_may_be_padded) {
  given.indices = saved("(3, 2)", {4, -1, 0, 2, -1, -1});
  const bench::real_input input = bench::load_real_input(given);
  EXPECT_THAT(input.lists, ElementsAre(4, -1, 0, 2, -1, -1));
  EXPECT_THAT(input.indices, ElementsAre(4, 0, 2));
  EXPECT_EQ(input.list_length, 2);
  EXPECT_THAT(input.notes, ElementsAre(HasSubstr("padding")));
}

TEST_F(own_arrays, offsets_may_lack_their_last_entry) {
  given.indices = saved("(5,)", {0, 1, 2, 3, 4});
  given.offsets = saved("(2,)", {0, 3});
  const bench::real_input input = bench::load_real_input(given);
  EXPECT_THAT(input.offsets, ElementsAre(0, 3, 5));
  EXPECT_THAT(input.notes, ElementsAre(HasSubstr("ends at 3")));
}

TEST_F(own_arrays, offsets_may_lack_their_first_entry) {
  given.indices = saved("(5,)", {0, 1, 2, 3, 4});
  given.offsets = saved("(2,)", {2, 5});
  EXPECT_THAT(bench::load_real_input(given).offsets, ElementsAre(0, 2, 5));
}

TEST_F(own_arrays, two_rows_are_an_edge_list) {
  given.indices = saved("(2, 3)", {0, 0, 1, 5, 6, 7});
  const bench::real_input input = bench::load_real_input(given);
  EXPECT_THAT(input.indices, ElementsAre(0, 0, 1));
  EXPECT_THAT(input.scatter_indices(), ElementsAre(5, 6, 7));
  EXPECT_EQ(input.table_rows, 8);
  given.offsets = saved("(2,)", {0, 3});
  EXPECT_THAT([&] { bench::load_real_input(given); },
              throws_saying<bench::input_error>("edge list"));
}

TEST_F(own_arrays, two_columns_are_an_edge_list) {
  given.indices = saved("(3, 2)", {0, 5, 0, 6, 1, 7});
  const bench::real_input input = bench::load_real_input(given);
  EXPECT_THAT(input.indices, ElementsAre(0, 0, 1));
  EXPECT_THAT(input.targets, ElementsAre(5, 6, 7));
  EXPECT_EQ(input.list_length, 0);
  EXPECT_THAT(input.notes, ElementsAre(HasSubstr("3 by 2, so it is taken as an edge list")));
}

TEST_F(own_arrays, two_by_two_has_an_edge_in_each_row) {
  given.indices = saved("(2, 2)", {0, 5, 1, 6});
  EXPECT_THAT(bench::load_real_input(given).targets, ElementsAre(5, 6));
}

TEST_F(own_arrays, keys_keep_their_groups_and_avoid_zero) {
  given.keys = saved("(6,)", {0, -1, 1, 4, 0, 4});
  const bench::real_input input = bench::load_real_input(given);
  EXPECT_THAT(input.keys, ElementsAre(2, UINT64_MAX, 1, 4, 2, 4));
  EXPECT_THAT(input.distinct_keys, ElementsAre(1, 2, 4, UINT64_MAX));
  EXPECT_EQ(input.size(), 6);
}

TEST_F(own_arrays, keys_have_one_dimension) {
  given.keys = saved("(2, 2)", {1, 2, 3, 4});
  EXPECT_THAT([&] { bench::load_real_input(given); },
              throws_saying<bench::input_error>("keys have one dimension"));
}

TEST_F(own_arrays, wide_indices_are_keys_unless_a_table_is_meant) {
  given.indices = written(npy("'<u8'", "(1,)", std::string(8, '\xff')));
  const bench::real_input input = bench::load_real_input(given);
  EXPECT_THAT(input.keys, ElementsAre(UINT64_MAX));
  EXPECT_THAT(input.notes, ElementsAre(HasSubstr("taken as keys")));
  given.table_rows = 9;
  EXPECT_THAT([&] { bench::load_real_input(given); },
              throws_saying<bench::input_error>("18446744073709551615", "too large"));
}

TEST_F(own_arrays, that_are_too_large_are_refused_unread) {
  given.indices = saved("(100000000000,)", {});
  std::filesystem::resize_file(*given.indices, 100000001000);  // a hole, which takes no disk
  EXPECT_THAT([&] { bench::load_real_input(given); },
              throws_saying<bench::input_error>("100000000000 values", "memory"));
}

TEST(options, are_parsed_or_named) {
  const auto parsed = bench::parse_options({"--elements=5,2^10", "--sweep", "--type=float"});
  EXPECT_THAT(parsed.elements, ElementsAre(5, 1024));
  EXPECT_TRUE(parsed.sweep && parsed.is_stream_only());
  const std::pair<const char*, const char*> cases[] = {
      {"--indicies=a", "unknown option --indicies"},
      {"--elements=1e6", "'1e6'"},
      {"--elements=0", "from 1"},
      {"--elements=2^70", "'2^70'"},
      {"--order=both", "classic, isolated"},
      {"--indices", "needs a value"},
      {"--seed=4", "goes with --map"},
      {"--width=4", "goes with"},
      {"--table-rows=4", "goes with"}};
  for (const auto& bad : cases) {
    EXPECT_THAT([&] { bench::parse_options({bad.first}); },
                throws_saying<bench::input_error>(bad.second));
  }
  const std::vector<std::string> keys_on_the_map{"--keys=a", "--map"};
  EXPECT_THAT([&] { bench::parse_options(keys_on_the_map); },
              throws_saying<bench::input_error>("do not apply to --keys"));
}

TEST(tolerance, passes_an_expected_zero_and_fails_real_errors) {
  const double loosest =
      bench::sum_tolerance<float>(int64_t{1} << 40) + 2 * bench::tolerance_after<float>(500);
  EXPECT_TRUE(bench::is_close(0, 0, loosest));
  EXPECT_FALSE(bench::is_close(1e-30, 0, loosest));
  EXPECT_FALSE(bench::is_close(1.001, 1, loosest));
  EXPECT_FALSE(bench::is_close(std::nan(""), 1, loosest));
  EXPECT_FALSE(bench::is_close(1 + 1e-9, 1, bench::sum_tolerance<double>(1 << 28)));
}

TEST(report, compares_with_the_best_peer_and_fits_a_terminal) {
  using bench::role;
  std::ostringstream out;
  bench::print_table(out,
                     {{"scatter_add_rows_16_zipf",
                       8,
                       3e9,
                       "",
                       {{"slow", role::peer, 9000, ""},
                        {"fast", role::peer, 3000, ""},
                        {"library", role::path, 4000, ""},
                        {"sized", role::sizing, 10, ""},
                        {"automatic", role::path, 1500, "2097152x1024x1024"}}}},
                     {4e12, 2.5e12, 1});
  EXPECT_THAT(out.str(), ::testing::ContainsRegex("4000 +- +1500 +2000 +50% +80% +2.00x"));
  EXPECT_THAT(out.str(), HasSubstr("slow 9000, fast 3000, sized 10.0"));
  std::istringstream lines{out.str()};
  for (std::string line; std::getline(lines, line);) EXPECT_LE(line.size(), 100U);
}

TEST(scoreboard, gives_the_mean_the_level_share_and_the_worst_points) {
  using bench::role;
  const auto point = [](const char* name, double ours, double plain, double graph) {
    return bench::case_result{name,
                              1000,
                              0,
                              "",
                              {{"plain", role::peer, plain, "", graph},
                               {"thrust", role::peer, 800, ""},
                               {"library", role::path, 1, ""},
                               {"automatic", role::path, ours, "", 4 * graph}},
                              "gather"};
  };
  std::ostringstream out;
  bench::print_scoreboard(out,
                          {point("gather-a", 100, 3200, 0), point("gather-b", 13, 10, 2),
                           point("gather-c", 400, 65, 0)},
                          "--map --seed=3");
  // The ratios are 8, 10/13 and 13/80; only the second is timed in a graph, at 2 against 8.
  EXPECT_THAT(out.str(), ::testing::ContainsRegex("gather +3 +1.00 +66% +1 +1 +0.25 +0% +1\n"));
  EXPECT_THAT(out.str(), ::testing::ContainsRegex("against thrust +3 +9.95 +100% +0"));
  EXPECT_THAT(out.str(),
              ::testing::ContainsRegex("0.16 400.0 / 65.0 plain +.gather-c/1000/\n  0.77"));
  EXPECT_THAT(out.str(), HasSubstr("--map --seed=3 --benchmark_filter="));
}

}  // namespace
}  // namespace test

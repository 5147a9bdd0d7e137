#include <filesystem>
#include <fstream>
#include <sstream>

#include "runtime/tuning/tuning_table.hpp"
#include "support/policies.hpp"

namespace test {
namespace {

// Format version 1. Every later release must open it.
constexpr const char* version_1 =
    "warpfit-tuning 1\n"
    "Card A | gather | 1w4,i32,t21 | 29 | custom 256 8 0 grid_stride\n"
    "Card B | reduce | f32,sum,f32 | 12 | library\n";

std::string round_trip(const std::string& text) {
  std::istringstream in{text};
  std::ostringstream out;
  wf::detail::write_tuning(out, wf::detail::read_tuning(in, "saved.txt"));
  return out.str();
}

std::string replaced(std::string text, const std::string& from, const std::string& to) {
  for (std::size_t at = text.find(from); at != std::string::npos;
       at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

std::string temporary_file() {
  return ::testing::TempDir() + "warpfit_tuning_" + std::to_string(std::random_device{}());
}

TEST(tuning_file, reads_the_same_however_it_was_saved) {
  const std::string text = version_1;
  for (const std::string& variant :
       {text, replaced(text, "\n", "\r\n"), replaced(text, "\n", "  \n\n"), "\xEF\xBB\xBF" + text,
        "\n# a comment\n" + text, text.substr(0, text.size() - 1), replaced(text, " | ", "\t|"),
        text + text, wf::detail::concat(text, "\xEF\xBB\xBF", text)}) {
    EXPECT_EQ(round_trip(variant), replaced(text, "tuning 1", "tuning 2"));
  }
}

TEST(tuning_file, is_saved_as_version_2) {
  const std::string migrated = replaced(version_1, "tuning 1", "tuning 2");
  const std::string with_route = replaced(migrated, "library", "route cub_reduce");
  EXPECT_EQ(round_trip(with_route), with_route);
  EXPECT_EQ(round_trip(with_route + version_1), migrated);
}

TEST(tuning_file, knows_the_ragged_and_the_keyed_operations) {
  for (const char* name : {"expand", "factorize", "for_each_in_segments", "gather_segments",
                           "histogram", "reduce_by_index", "softmax_segments"}) {
    EXPECT_THAT(round_trip(replaced(version_1, "gather", name)), ::testing::HasSubstr(name));
  }
}

TEST(tuning_file, a_damaged_line_is_named) {
  const std::string text = version_1;
  const auto damage = [&](const char* from, const char* to) {
    return [=] { round_trip(replaced(text, from, to)); };
  };
  EXPECT_THAT(damage("256", "25x"), throws_saying("saved.txt, line 2", "25x"));
  EXPECT_THAT(damage("256", "-256"), throws_saying("line 2", "-256"));
  EXPECT_THAT(damage("256", "99999999999"), throws_saying("line 2"));
  EXPECT_THAT(damage("grid_stride", "grid_str"), throws_saying("line 2", "choice"));
  EXPECT_THAT(damage("gather", "gahter"), throws_saying("line 2", "no operation \"gahter\""));
  EXPECT_THAT(damage("library", "route window"), throws_saying("line 3", "no route \"window\""));
  EXPECT_THAT(damage("| 12 ", ""), throws_saying("line 3", "expected"));
  EXPECT_THAT(damage("tuning 1", "tuning 3"), throws_saying("line 1", "version is 3"));
  EXPECT_THAT(damage("warpfit", "other"), throws_saying("line 1", "starts with"));
  EXPECT_THAT([] { round_trip("\n"); }, throws_saying("empty"));
  EXPECT_THAT([&] { round_trip(text + std::string(100000, 'x')); },
              throws_saying("line 4", "longer"));
}

TEST(tuning_file, is_replaced_whole_or_not_at_all) {
  const std::string file = temporary_file();
  std::istringstream in{version_1};
  const auto table = wf::detail::read_tuning(in, "");
  wf::detail::save_tuning_file(file, {});
  wf::detail::save_tuning_file(file, table);
  EXPECT_EQ(wf::detail::load_tuning_file(file).size(), 2U);
  EXPECT_THAT([&] { wf::detail::save_tuning_file(file + "/below", table); },
              throws_saying("cannot write"));
  std::filesystem::remove(file);
  EXPECT_THAT([&] { wf::detail::load_tuning_file(file); }, throws_saying("cannot open", file));
  EXPECT_THAT([&] { wf::detail::load_tuning_file(::testing::TempDir()); },
              throws_saying("cannot read"));
}

class gpu_tuning : public gpu_test {
 protected:
  void TearDown() override { std::filesystem::remove(file); }

  // Loads a choice for the sum of 1,000 floats, and runs that sum.
  wf::call_report sum_with(const std::string& device, const std::string& choice) {
    std::ofstream{file} << version_1 << device << " | reduce | f32,sum,f32 | 10 | " << choice
                        << '\n';
    gpu().load_tuning(file);
    EXPECT_EQ(wf::reduce(gpu(), on_gpu(std::vector<float>(1000, 1)), wf::sum{}), 1000);
    return gpu().last_call();
  }

  std::string file = temporary_file();
};

TEST_F(gpu_tuning, loaded_choices_are_used_unless_stale_or_for_another_device) {
  EXPECT_EQ(sum_with("Another card", "library").path, wf::path::custom);
  EXPECT_EQ(sum_with(gpu().device().name, "library").path, wf::path::library);
  EXPECT_EQ(sum_with(gpu().device().name, "custom 64 2 3 block_stride").tiling,
            (wf::tiling{64, 2, 3, wf::loop::block_stride}));
  EXPECT_THAT(sum_with(gpu().device().name, "custom 33 2 3 block_stride").reason,
              ::testing::HasSubstr("cannot run"));
  gpu().save_tuning(file);
  EXPECT_EQ(wf::detail::load_tuning_file(file).size(), 4U);
}

TEST_F(gpu_tuning, ranks_the_candidates_and_remembers_the_winner) {
  wf::buffer<float> values{gpu(), 1 << 20};
  wf::fill(gpu(), values, 1);
  // Every candidate but one does its work five times over.
  const auto call = [&](wf::gpu_policy p) {
    const bool is_favoured = p.tiling().block_threads == 128 && p.tiling().grid_blocks == 0;
    for (int i = 0; i < (is_favoured ? 1 : 5); ++i) wf::scale(p, 1, values, values);
  };
  const wf::tune_result result = wf::tune(gpu(), call, std::chrono::seconds{20});
  ASSERT_GT(result.ranking.size(), 10U);
  EXPECT_TRUE(
      std::is_sorted(result.ranking.begin(), result.ranking.end(),
                     [](const auto& a, const auto& b) { return a.microseconds < b.microseconds; }));
  EXPECT_EQ(result.winner.tiling.block_threads, 128);

  gpu().save_tuning(file);
  wf::context other;
  other.load_tuning(file);
  wf::scale(other, 1, values, values);
  EXPECT_EQ(other.last_call().tiling, result.winner.tiling);
  wf::scale(other, 1, wf::span(values.data(), 100), wf::span(values.data(), 100));
  EXPECT_THAT(other.last_call().reason, ::testing::HasSubstr("default"));
}

TEST_F(gpu_tuning, keeps_the_default_without_a_budget_and_needs_an_operation) {
  const auto values = gpu_room<float>(100);
  const auto result =
      wf::tune(gpu(), [&](wf::gpu_policy p) { wf::fill(p, values, 1); }, std::chrono::seconds{0});
  EXPECT_EQ(result.ranking.size(), 1U);
  EXPECT_EQ(result.winner.path, wf::path::automatic);
  EXPECT_THAT([&] { wf::tune(gpu(), [](wf::gpu_policy) {}); }, throws_saying("no operation"));
}

}  // namespace
}  // namespace test

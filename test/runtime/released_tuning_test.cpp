// A file that a release wrote must load whole, and be obeyed, for ever.
#include <filesystem>
#include <fstream>
#include <regex>
#include <sstream>

#include "runtime/tuning/tuning_table.hpp"
#include "support/pipeline.hpp"

namespace test {
namespace {

// As f0f70eb saved it, after tuning the pipeline of size 4,000 and a scale of 2^20 floats.
constexpr const char* format_1 = R"(warpfit-tuning 1
NVIDIA H100 80GB HBM3 | add | f32,f32,f32 | 12 | library
NVIDIA H100 80GB HBM3 | copy | w4 | 12 | library
NVIDIA H100 80GB HBM3 | dot | f32,f32,N7warpfit6detail7productIfEE,sum,f32 | 12 | library
NVIDIA H100 80GB HBM3 | fill | b12 | 3 | library
NVIDIA H100 80GB HBM3 | fill | b4 | 12 | library
NVIDIA H100 80GB HBM3 | gather | 1w16,i32,t10 | 10 | library
NVIDIA H100 80GB HBM3 | gather | 1w4,1w4,i32,t12 | 12 | library
NVIDIA H100 80GB HBM3 | gather | 1w4,i32,t12 | 12 | library
NVIDIA H100 80GB HBM3 | gather_lists | b4,k4,t12 | 12 | library
NVIDIA H100 80GB HBM3 | gather_reduce | f32,t12,c1,s10,sum,f32 | 12 | library
NVIDIA H100 80GB HBM3 | group | i32,t10 | 12 | library
NVIDIA H100 80GB HBM3 | index_plan | i32,t12 | 12 | library
NVIDIA H100 80GB HBM3 | nstream | f32,f32,f32,f32 | 12 | library
NVIDIA H100 80GB HBM3 | reduce | f32,exact_sum | 10 | library
NVIDIA H100 80GB HBM3 | reduce | f32,sum,f32 | 10 | library
NVIDIA H100 80GB HBM3 | reduce | f32,sum,f32 | 12 | library
NVIDIA H100 80GB HBM3 | reduce_each_column | f32,rows,c1000,s1,sum,f32 | 3 | library
NVIDIA H100 80GB HBM3 | reduce_each_row | f32,c1,s1,sum,f32 | 10 | library
NVIDIA H100 80GB HBM3 | reduce_segments | f32,c1,s10,sum,f32 | 12 | library
NVIDIA H100 80GB HBM3 | reduce_segments | f32,rows,c1,s10,sum,f32 | 12 | library
NVIDIA H100 80GB HBM3 | scale | f32,f32 | 12 | library
NVIDIA H100 80GB HBM3 | scale | f32,f32 | 21 | custom 128 8 0 grid_stride
NVIDIA H100 80GB HBM3 | scatter | 1w4,i32,t12 | 12 | library
NVIDIA H100 80GB HBM3 | scatter_reduce | f32,c1,t12,sum,f32 | 12 | library
NVIDIA H100 80GB HBM3 | scatter_reduce | f32,c4,t10,sum,f32 | 12 | library
NVIDIA H100 80GB HBM3 | scatter_reduce | plan,f32,t12,c1,s12,sum,f32 | 12 | library
NVIDIA H100 80GB HBM3 | triad | f32,f32,f32 | 12 | library
)";

// As fe34be6 saved it, after tuning each of tuned_calls.
constexpr const char* format_2 = R"(warpfit-tuning 2
NVIDIA H200 | expand | 1w4,s15 | 25 | custom 256 32 1056 grid_stride
NVIDIA H200 | factorize | 1b4 | 25 | custom 256 4 1056 block_stride
NVIDIA H200 | gather | 1w4,i32,t25 | 25 | route windows
NVIDIA H200 | gather_reduce | f32,t25,c1,s15,sum,f32 | 25 | custom 128 32 0 grid_stride
NVIDIA H200 | gather_segments | b4,t27,o25 | 15 | custom 256 8 0 grid_stride
NVIDIA H200 | group | i32,t15 | 15 | custom 256 8 0 grid_stride
NVIDIA H200 | group | i32,t15 | 25 | library
NVIDIA H200 | histogram | i32,t15,i32 | 25 | custom 0 0 0 grid_stride
NVIDIA H200 | make_offsets | i32,lengths,i32 | 15 | custom 128 32 0 grid_stride
NVIDIA H200 | reduce_by_index | f32,c1,t15,sum,f32 | 25 | custom 0 0 0 grid_stride
NVIDIA H200 | reduce_segments | f32,c1,s15,sum,f32 | 25 | custom 128 4 8448 grid_stride
NVIDIA H200 | scan | f32,sum,f32 | 25 | custom 0 0 0 grid_stride
NVIDIA H200 | scan_segments | f32,sum,f32,s15 | 25 | custom 0 0 0 grid_stride
NVIDIA H200 | scatter | 1w4,i32,t25 | 25 | route windows
NVIDIA H200 | scatter_reduce | f32,c1,t25,sum,f32 | 25 | route windows
NVIDIA H200 | select | u32,mask,1w4 | 25 | custom 512 64 528 block_stride
NVIDIA H200 | softmax_segments | f32,c1,s15,f32 | 25 | custom 256 16 4224 grid_stride
)";

// The operations that fe34be6 added, and some for which it has several routes.
void tuned_calls(wf::context& gpu,
                 const std::function<void(const std::function<void(wf::gpu_policy)>&)>& each) {
  constexpr int size = 1 << 24;
  constexpr int groups = 1 << 14;
  std::vector<int> drawn(size);
  for (int i = 0; i < size; ++i) drawn[i] = static_cast<int>(i * 2654435761U % size);
  const auto shuffled = on_gpu(drawn);
  for (int& key : drawn) key %= groups;
  const auto keys = on_gpu(drawn);
  const auto values = on_gpu(std::vector<float>(size, 1));
  const auto reals = gpu_room<float>(size);
  const auto numbers = gpu_room<int>(size);
  const auto offsets = gpu_room<int>(groups + 1);
  const auto ends = gpu_room<int>(groups + 1);
  const auto count = gpu_room<int>(1);
  const auto few = [&](const auto& range) { return wf::first(range, groups); };
  wf::fill(gpu, reals, 0);
  each([&](auto p) { wf::group(p, keys, numbers, offsets); });
  each([&](auto p) { wf::group(p, few(keys), few(numbers), ends); });
  each([&](auto p) { wf::gather(p, values, shuffled, reals); });
  each([&](auto p) { wf::scatter(p, values, shuffled, reals); });
  each([&](auto p) { wf::scatter_reduce(p, values, shuffled, reals, wf::sum{}); });
  each([&](auto p) { wf::reduce_segments(p, values, offsets, few(reals), wf::sum{}); });
  each([&](auto p) { wf::gather_reduce(p, values, shuffled, offsets, few(reals), wf::sum{}); });
  each([&](auto p) { wf::reduce_by_index(p, values, keys, few(reals), wf::sum{}); });
  each([&](auto p) { wf::histogram(p, keys, few(numbers)); });
  each([&](auto p) { wf::factorize(p, keys, numbers, ends, count); });
  each([&](auto p) { wf::scan(p, values, reals, wf::sum{}); });
  each([&](auto p) { wf::scan_segments(p, values, offsets, reals, wf::sum{}); });
  each([&](auto p) { wf::make_offsets(p, few(keys), ends); });
  each([&](auto p) { wf::select(p, values, reals, count, wf::where(keys)); });
  each([&](auto p) { wf::expand(p, few(values), offsets, reals); });
  each([&](auto p) { wf::gather_segments(p, values, offsets, few(keys), reals, ends); });
  each([&](auto p) { wf::softmax_segments(p, values, offsets, reals); });
}

std::string saved_again(const std::string& text) {
  std::istringstream in{text};
  std::ostringstream out;
  wf::detail::write_tuning(out, wf::detail::read_tuning(in, "released"));
  return out.str();
}

TEST(released_tuning, loads_whole) {
  EXPECT_EQ(saved_again(format_1),
            std::regex_replace(format_1, std::regex{"tuning 1"}, "tuning 2"));
  EXPECT_EQ(saved_again(format_2), format_2);
}

class gpu_released_tuning : public gpu_test {
 protected:
  // As if it had been tuned on this device.
  void load(const char* text) {
    const std::string file =
        ::testing::TempDir() + "warpfit_released_" + std::to_string(std::random_device{}());
    std::ofstream{file} << std::regex_replace(text, std::regex{"NVIDIA [^|]*[^ |]"},
                                              gpu().device().name);
    gpu().load_tuning(file);
    std::filesystem::remove(file);
  }
};

TEST_F(gpu_released_tuning, format_2_is_obeyed) {
  load(format_2);
  const std::string text = format_2;
  tuned_calls(gpu(), [&](const auto& call) {
    call(gpu());
    gpu().synchronize();
    const wf::call_report took = gpu().last_call();
    const std::string choice =
        wf::detail::concat("\\| ", took.operation, " \\|.*\\| (route ", took.route, '|', took.path,
                           "$|", took.path, " (0|", took.tiling.block_threads, ") )");
    EXPECT_THAT(took.reason, ::testing::AnyOf(::testing::StartsWith("tuned"),
                                              ::testing::StartsWith("the device chose")))
        << took;
    EXPECT_TRUE(std::regex_search(text, std::regex{choice, std::regex::multiline})) << took;
  });
}

TEST_F(gpu_released_tuning, format_1_is_obeyed) {
  load(format_1);
  pipeline work{gpu(), 4000};
  work.draw(1);
  const auto expect_tuned = [&] {
    const wf::call_report report = gpu().last_call();
    EXPECT_THAT(report.reason, ::testing::StartsWith("tuned")) << report;
    EXPECT_EQ(report.path, wf::path::library) << report;
  };
  work.run(gpu(), expect_tuned);  // the first to report is the building of the plan
  expect_tuned();
  work.check();

  wf::buffer<float> values{gpu(), 1 << 20};
  wf::fill(gpu(), values, 1);
  wf::scale(gpu(), 1, values, values);
  EXPECT_EQ(gpu().last_call().tiling, (wf::tiling{128, 8}));
}

}  // namespace
}  // namespace test

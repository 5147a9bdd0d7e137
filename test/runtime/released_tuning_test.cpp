// A file that a release wrote must load whole, and be obeyed, for ever.
#include <filesystem>
#include <fstream>
#include <regex>
#include <sstream>

#include "runtime/tuning_table.hpp"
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

TEST(released_tuning, loads_whole) {
  std::istringstream in{format_1};
  std::ostringstream out;
  wf::detail::write_tuning(out, wf::detail::read_tuning(in, "format_1"));
  EXPECT_EQ(out.str(), std::regex_replace(format_1, std::regex{"tuning 1"}, "tuning 2"));
}

using gpu_released_tuning = gpu_test;

TEST_F(gpu_released_tuning, is_obeyed) {
  const std::string file =
      ::testing::TempDir() + "warpfit_released_" + std::to_string(std::random_device{}());
  std::ofstream{file} << std::regex_replace(format_1, std::regex{"NVIDIA H100 80GB HBM3"},
                                            gpu().device().name);
  gpu().load_tuning(file);
  std::filesystem::remove(file);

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

// A kernel that finds an unknown number of close pairs, and runs again if they did not fit.
#include <random>
#include <set>
#include <utility>

#include "example.hpp"

namespace {

constexpr int count = 3000;
constexpr int reach = 100;

struct point {
  int x, y;
};

__host__ __device__ int squared_distance(point a, point b) {
  return (a.x - b.x) * (a.x - b.x) + (a.y - b.y) * (a.y - b.y);
}

using pairs = wf::append_buffer<int, int, float>;

__global__ void find_pairs(const point* points, wf::append_view<int, int, float> found) {
  for (const std::int64_t i : wf::grid_stride(count)) {
    for (int j = 0; j < i; ++j) {
      const int squared = squared_distance(points[i], points[j]);
      if (squared < reach * reach)
        found.append(static_cast<int>(i), j, sqrtf(static_cast<float>(squared)));
    }
  }
}

bool find_collisions() {
  const wf::context gpu;
  std::vector<point> points(count);
  std::minstd_rand engine{1};
  for (point& p : points)
    p = {static_cast<int>(engine() % 10000), static_cast<int>(engine() % 10000)};
  const wf::buffer<point> on_device = to_device(gpu, points);
  const wf::launch_config config = wf::fit(gpu, find_pairs, wf::domain{count});

  pairs found{gpu, 100};
  wf::launch(gpu, find_pairs, config, on_device.data(), found.view());
  if (found.overflowed()) {
    std::cout << found.attempted() << " pairs did not fit in " << found.capacity()
              << " slots; trying again\n";
    found = pairs{gpu, found.attempted()};
    wf::launch(gpu, find_pairs, config, on_device.data(), found.view());
  }

  const std::vector<int> firsts = to_host(gpu, wf::span(found.column<0>().data(), found.size()));
  const std::vector<int> seconds = to_host(gpu, wf::span(found.column<1>().data(), found.size()));
  std::multiset<std::pair<int, int>> reported;
  for (std::size_t k = 0; k < firsts.size(); ++k) reported.emplace(firsts[k], seconds[k]);
  std::multiset<std::pair<int, int>> expected;
  for (int i = 0; i < count; ++i) {
    for (int j = 0; j < i; ++j) {
      if (squared_distance(points[i], points[j]) < reach * reach) expected.emplace(i, j);
    }
  }
  return reported == expected;
}

}  // namespace

int main() { return run_example(find_collisions); }

// A bilinear table lookup over (source, antenna, feed): one kernel, for 1 to 5,000 antennas.
#include <cmath>

#include "example.hpp"

namespace {

constexpr int side = 64;
constexpr int sources = 200;
constexpr int feeds = 2;

struct direction {
  float u, v;
};

/// Where a source falls in an antenna's table, in cells.
__host__ __device__ direction seen_at(std::int64_t source, std::int64_t antenna) {
  return {static_cast<float>(source) / sources * (side - 1),
          static_cast<float>(antenna % 97) / 97 * (side - 1)};
}

/// The tables sample this function, which bilinear interpolation reproduces exactly.
float gain(direction d, std::int64_t feed) {
  return d.u * d.v / side + d.u - 2 * d.v + static_cast<float>(feed);
}

// out[source][antenna][feed]: the feed is contiguous, so it is the launch's x.
__global__ void look_up(const float* tables, std::int64_t antennas, float* out) {
  for (const std::int64_t source : wf::grid_stride(sources, wf::axis::z)) {
    for (const std::int64_t antenna : wf::grid_stride(antennas, wf::axis::y)) {
      for (const std::int64_t feed : wf::grid_stride(feeds)) {
        const direction d = seen_at(source, antenna);
        const float du = d.u - floorf(d.u);
        const float dv = d.v - floorf(d.v);
        const float* cell =
            tables + (feed * side + static_cast<int>(d.v)) * side + static_cast<int>(d.u);
        out[(source * antennas + antenna) * feeds + feed] =
            (1 - dv) * ((1 - du) * cell[0] + du * cell[1]) +
            dv * ((1 - du) * cell[side] + du * cell[side + 1]);
      }
    }
  }
}

bool look_up_for_any_array() {
  const wf::context gpu;
  std::vector<float> samples;
  samples.reserve(std::size_t{feeds} * side * side);
  for (int i = 0; i < feeds * side * side; ++i) {
    const int row = i / side % side;
    samples.push_back(
        gain({static_cast<float>(i % side), static_cast<float>(row)}, i / side / side));
  }
  const wf::buffer<float> tables = to_device(gpu, samples);
  wf::fit_options options;
  options.strides = true;

  bool is_right = true;
  for (const std::int64_t antennas : {1, 7, 64, 65, 1025, 5000}) {
    const wf::domain indices{feeds, antennas, sources};
    const wf::launch_config config = wf::fit(gpu, look_up, indices, options);
    std::cout << antennas << " antennas: " << config << '\n';
    wf::buffer<float> out{gpu, indices.volume()};
    wf::launch(gpu, look_up, config, tables.data(), antennas, out.data());

    std::int64_t i = 0;
    for (const float found : to_host(gpu, out)) {
      is_right &= std::abs(found - gain(seen_at(i / feeds / antennas, i / feeds % antennas),
                                        i % feeds)) < 1e-3F;
      ++i;
    }
  }
  return is_right;
}

}  // namespace

int main() { return run_example(look_up_for_any_array); }

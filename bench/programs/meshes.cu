// The peers of the particle deposit and of finite-element assembly.
#include "assembly/assembly.hpp"
#include "assembly/serial.hpp"
#include "cases/shapes.cuh"
#include "deposit/serial.hpp"
#include "peers/grouping.hpp"
#include "peers/plain.cuh"
#include "programs/answers.cuh"

namespace bench {
namespace {

using example::particle;

int side_of(int64_t cells) { return std::max(static_cast<int>(std::cbrt(cells + 0.5)), 1); }

/// There are 8 particles for each cell, on average.
void prepare_deposit(workload& w, int side, spread kind) {
  const int64_t cells = int64_t{side} * side * side;
  const auto homes = drawn(8 * cells, cells, kind)(w);
  const auto particles = w.array<particle>(homes.size());
  each(w, particles.size(), [=] __host__ __device__(int64_t i) {
    const auto within = [&](int cell, int seed) { return cell + 0.999F * float(uniform(i, seed)); };
    particles[i] = {within(homes[i] % side, 1), within(homes[i] / side % side, 2),
                    within(homes[i] / side / side, 3), 1};
  });
  const auto grid = w.array<float>(cells);
  w.bytes = bytes_held(particles, grid);
  w.on_gpu = [=](wf::gpu_policy gpu) { example::deposit(gpu, particles, side, grid); };
  // Plain atomics drift on a crowded cell.
  w.is_right = matches(w, grid, example::serial::deposit(w.download(particles), side), 1e-3);

  const auto add_particle = [=] __device__(int64_t i) {
    const particle p = particles[i];
#pragma unroll
    for (int corner = 0; corner < 8; ++corner)
      atomicAdd(&grid[p.node(corner, side)], p.share(corner));
  };
  const auto add_corner = [=] __device__(std::uint64_t i) {
    const particle p = particles[i / 8];
    atomicAdd(&grid[p.node(i % 8, side)], p.share(i % 8));
  };
  w.peers["by_particle"] = [=, &w] {
    w.fill(grid, 0.0F);
    plain::thread_each(w, particles.size(), add_particle);
  };
  w.peers["by_corner"] = [=, &w] {
    w.fill(grid, 0.0F);
    plain::thread_each(w, 8 * particles.size(), add_corner);
  };
}

/// Any grouping is timed too. Two arrays of sources take turns.
void prepare_assembly(workload& w, int side, int steps) {
  const std::vector<int> on_host = example::serial::cube_corners(side);
  const auto corners = w.upload(on_host);
  const int64_t size = corners.size();
  const int64_t nodes = int64_t{side + 1} * (side + 1) * (side + 1);
  const auto shares = random_values<double>(w, size, 1);
  const std::array sources{random_values<double>(w, size / 8, 2),
                           random_values<double>(w, size / 8, 3)};
  const auto load = w.array<double>(nodes);
  w.bytes = steps * bytes_held(corners, shares, sources[0], load);
  w.on_gpu = [=](wf::gpu_policy gpu) {
    const example::assembler mesh{gpu, {corners, shares, nodes}};
    for (int step = 0; step < steps; ++step) mesh.assemble(sources[step % 2], load);
  };
  w.is_right = matches(w, load,
                       example::serial::assemble(on_host, w.download(shares),
                                                 w.download(sources[(steps - 1) % 2]), nodes),
                       1e-14);

  const auto adding = [=](wf::span<double> source) {
    return [=] __device__(std::uint64_t i) {
      atomicAdd(&load[corners[i]], shares[i] * source[i / 8]);
    };
  };
  w.peers["atomics"] = [=, &w] {
    for (int step = 0; step < steps; ++step) {
      w.fill(load, 0.0);
      plain::thread_each(w, size, adding(sources[step % 2]));
    }
  };

  const auto positions = w.array<int32_t>(size);
  const auto elements = w.array<int32_t>(size);
  const auto weights = w.array<double>(size);
  const auto offsets = w.array<int32_t>(nodes + 1);
  const auto number = [=] __device__(int64_t i) { positions[i] = i; };
  const auto sort = sort_and_search(w, corners, positions.data(), elements.data(), offsets);
  const auto arrange = [=] __device__(int64_t k) {
    weights[k] = shares[elements[k]];
    elements[k] /= 8;
  };
  w.peers["sort"] = [=, &w] {
    plain::thread_each(w, size, number);
    sort();
    plain::thread_each(w, size, arrange);
    for (int step = 0; step < steps; ++step) {
      plain::sum<plain::entries::weighted, double, int32_t>(
          w,
          {sources[step % 2].data(), elements.data(), weights.data(), offsets.data(), nodes, 1,
           load.data()},
          8);
    }
  };
}

}  // namespace

case_list mesh_programs(int64_t n) {
  const auto deposit = [n](const char* name, spread kind) {
    return program(name, {"by_particle", "by_corner"},
                   [=](workload& w) { prepare_deposit(w, side_of(n >> 7), kind); });
  };
  return {deposit("deposit_sorted", spread::sorted), deposit("deposit_scattered", spread::uniform),
          deposit("deposit_clustered", spread::rmat),
          program("assembly", {"atomics", "sort"},
                  [=](workload& w) { prepare_assembly(w, side_of(n >> 7), 100); })};
}

}  // namespace bench

// An embedding table that is split over the ranks of one machine: mpirun -n 2 sharded_table
#include <warpfit/distributed/distributed.hpp>

#include "../example.hpp"
#include "mpi_world.hpp"

namespace {

bool look_up_and_update() {
  constexpr int shard_rows = 1000;
  constexpr int width = 16;

  // Destroying a context waits for the device, and after a failure only aborting the communicator
  // ends NCCL's kernel. So the context is declared first, and goes last.
  std::optional<wf::context> context;
  const mpi_world world;  // chooses this rank's device
  const wf::context& gpu = context.emplace();
  wf::distributed::team ranks{gpu, world.communicator(), std::chrono::seconds{60}};

  // Every value of a shard is its rank's number, and each rank asks for a row of the next one.
  wf::buffer<float> shard{gpu, shard_rows * width};
  wf::fill(gpu, shard, static_cast<float>(ranks.rank()));
  const int next = (ranks.rank() + 1) % ranks.size();
  const auto indices = to_device(gpu, std::vector{next * shard_rows + 7});
  wf::buffer<float> row{gpu, width};

  const auto table = wf::matrix(shard, shard_rows, width);
  wf::distributed::gather(ranks, table, indices, wf::matrix(row, 1, width));
  wf::distributed::scatter_reduce(ranks, wf::matrix(row, 1, width), indices, table, wf::sum{});
  const float total = wf::distributed::reduce(ranks, shard, wf::exact_sum{});

  std::cout << "Rank " << ranks.rank() << " of " << ranks.size() << " sees the total " << total
            << '\n';
  const int expected = (shard_rows + 1) * width * ranks.size() * (ranks.size() - 1) / 2;
  return to_host(gpu, row) == std::vector(width, static_cast<float>(next)) &&
         total == static_cast<float>(expected);
}

}  // namespace

int main() { return run_example(look_up_and_update); }

// An NCCL communicator over the processes that mpirun started.
#pragma once

#include <cuda_runtime_api.h>
#include <mpi.h>
#include <nccl.h>

#include <cstdlib>
#include <exception>
#include <stdexcept>
#include <string>
#include <utility>

#include <warpfit/runtime/device.hpp>

class mpi_world {
 public:
  mpi_world() {
    MPI_Init(nullptr, nullptr);
    int rank = 0;
    int size = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const int gpus = warpfit::device_count();
    if (size > gpus) {
      // NCCL lets ranks share a GPU only if it takes them for separate hosts.
      setenv("NCCL_HOSTID", std::to_string(rank).c_str(), 1);
      setenv("NCCL_SOCKET_IFNAME", "lo", 1);
      setenv("NCCL_IB_DISABLE", "1", 1);
    }
    cudaSetDevice(rank % gpus);
    ncclUniqueId id{};
    if (rank == 0) check(ncclGetUniqueId(&id));
    MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
    // A blocking communicator could wait for a dead rank inside NCCL, where no timeout reaches.
    ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
    config.blocking = 0;
    ncclResult_t result = ncclCommInitRankConfig(&communicator_, size, id, rank, &config);
    while (result == ncclInProgress) check(ncclCommGetAsyncError(communicator_, &result));
    check(result);
  }
  mpi_world(const mpi_world&) = delete;
  mpi_world& operator=(const mpi_world&) = delete;
  mpi_world(mpi_world&&) = delete;
  mpi_world& operator=(mpi_world&&) = delete;

  /// After an error the other ranks may be gone, and destroying or finalizing would wait for them.
  ~mpi_world() {
    if (std::uncaught_exceptions() > 0) {
      abort();
      return;
    }
    if (communicator_ != nullptr) ncclCommDestroy(communicator_);
    MPI_Finalize();
  }

  /// Ends whatever NCCL is waiting for.
  void abort() {
    if (communicator_ != nullptr) ncclCommAbort(std::exchange(communicator_, nullptr));
  }

  ncclComm_t communicator() const { return communicator_; }

 private:
  static void check(ncclResult_t result) {
    if (result != ncclSuccess) throw std::runtime_error{ncclGetErrorString(result)};
  }

  ncclComm_t communicator_ = nullptr;
};

// Blocks that draw their work from a counter, in order.
#pragma once

namespace warpfit::detail {

/// Every thread of the block constructs the queue and makes the same calls on it. A kernel may have
/// only one queue, because all queues would use the same shared memory.
class work_queue {
 public:
  /// `counter` starts at 0.
  __device__ explicit work_queue(unsigned* counter) : counter_{counter} {}

  /// Returns the next number, or the next entry of a list, to every thread. The call is a barrier,
  /// and the block must synchronize once more before it draws again.
  __device__ unsigned draw() const { return share(ask(), false); }

  template <class Job>
  __device__ Job draw(const Job* jobs) const {
    return share(threadIdx.x == 0 ? jobs[ask()] : Job{}, false);
  }

  /// draw() in two steps, so that the block can work while the atomic is in flight. receive()
  /// alternates between two slots of shared memory, so it needs no barrier but its own.
  __device__ unsigned ask() const { return threadIdx.x == 0 ? atomicAdd(counter_, 1) : 0; }
  __device__ unsigned receive(unsigned asked) { return share(asked, turn_ = !turn_); }

 private:
  template <class T>
  __device__ static T share(const T& of_first_thread, bool turn) {
    __shared__ T drawn[2];
    if (threadIdx.x == 0) drawn[turn] = of_first_thread;
    __syncthreads();
    return drawn[turn];
  }

  unsigned* counter_;
  bool turn_ = false;
};

}  // namespace warpfit::detail

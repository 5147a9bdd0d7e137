// Blocks that draw their work from a counter, in order.
#pragma once

namespace warpfit::detail {

/// Every thread of the block makes one, and all make the same calls. A kernel has only one.
class work_queue {
 public:
  /// `counter` starts at 0.
  __device__ explicit work_queue(unsigned* counter) : counter_{counter} {}

  /// The next number, or the next entry of a list. It is a barrier, and the block synchronizes
  /// again before it draws another.
  __device__ unsigned draw() const { return share(ask(), false); }

  template <class Job>
  __device__ Job draw(const Job* jobs) const {
    return share(threadIdx.x == 0 ? jobs[ask()] : Job{}, false);
  }

  /// draw() in two steps, between which the block can work while the answer is on its way. These
  /// need no other barrier.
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

#include "runtime/memory/context_memory.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace warpfit::detail {

context_memory::context_memory(int ordinal)
    : heap{ordinal}, own_last_used_{make_event("context", cudaEventDisableTiming)} {
  const auto check = [](cudaError_t code) { check_cuda(code, "context", "making its workspace"); };
  cudaStream_t side = nullptr;
  check(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking));
  side_.reset(side);
  void* area = nullptr;
  check(cudaMalloc(&area, sizeof(fixed_area)));
  fixed_.reset(static_cast<fixed_area*>(area));
  check(cudaMemsetAsync(area, 0, sizeof(fixed_area), side));
  check(cudaStreamSynchronize(side));
}

// Scratch.

graph_memory* context_memory::serve(const char* operation, cudaStream_t stream) {
  const capture_state capture = capture_of(stream);
  stream_ = stream;
  if (!capture.is_active()) return graph_ = nullptr;
  const auto found = std::find_if(graphs_.rbegin(), graphs_.rend(),
                                  [&](const graph_memory& g) { return g.capture == capture.id; });
  if (found != graphs_.rend()) return graph_ = &*found;

  free_destroyed_graphs();
  graph_memory added;
  added.capture = capture.id;
  check_cuda(added.pin.add(capture), operation, "tying memory to the graph");
  return graph_ = &graphs_.emplace_back(std::move(added));
}

/// Allocates zeroed memory on the side stream, and waits for it. The allocation is thus not
/// captured, and every replay of the graph sees the same ordinary memory.
heap_block context_memory::allocate_for_graph(const char* operation, byte_count bytes) {
  const relaxed_capture relaxed;
  heap_block block = heap.allocate_workspace(operation, bytes, side_stream());
  if (block.memory == nullptr)
    refuse<scratch_exhausted>(operation, "there is no memory for a graph's ", bytes, " of scratch");
  cudaMemsetAsync(block.memory, 0, static_cast<std::size_t>(bytes.value()), side_stream());
  check_cuda(cudaStreamSynchronize(side_stream()), operation, "allocating a graph's scratch");
  return block;
}

std::byte* context_memory::workspace(const char* operation) {
  if (graph_ == nullptr) return fixed_->workspace;
  if (graph_->workspace.memory == nullptr)
    graph_->workspace = allocate_for_graph(operation, byte_count{fixed_workspace_bytes});
  return static_cast<std::byte*>(graph_->workspace.memory);
}

std::uint64_t* context_memory::zeroed_words(const char* operation) {
  if (graph_ == nullptr) return fixed_->zeroed;
  if (graph_->zeroed.memory == nullptr)
    graph_->zeroed = allocate_for_graph(operation, bytes_of<std::uint64_t>(zeroed_count));
  return static_cast<std::uint64_t*>(graph_->zeroed.memory);
}

std::byte* context_memory::take(const char* operation, unsigned long long call, byte_count bytes) {
  has_taken_ = true;
  if (std::byte* found = blocks().take(call, bytes)) return found;
  grow(operation, call, bytes);
  return blocks().take(call, bytes);
}

// Adds a block of scratch, and frees the context's idle blocks to make up for it. That holds for a
// graph's block too, so that a warm-up call and its capture do not hold the memory twice.
void context_memory::grow(const char* operation, unsigned long long call, byte_count bytes) {
  const auto exhausted = [&](const auto&... why) {
    refuse<scratch_exhausted>(operation, "this route needs ", bytes, " of scratch, ", why...);
  };
  const auto in_use = [&] { return own_.held_for(call) + held_by_graphs(); };
  const auto is_over_limit = [&](byte_count held) { return limit_ && held + bytes > *limit_; };
  const relaxed_capture relaxed;
  free_destroyed_graphs();
  if (is_over_limit(in_use())) await_destroyed_graphs();
  if (is_over_limit(in_use())) {
    exhausted("and the context's limit is ", *limit_, ", of which graphs and this call hold ",
              in_use());
  }

  // A graph's memory is allocated on the side stream, outside the capture, so that every replay
  // sees ordinary memory. Calls from before the capture may still be using the idle blocks, and
  // freeing those would wait for them. That wait is accepted only to stay under the limit.
  const byte_count before = scratch_bytes();
  cudaStream_t stream = goes_to_graph() ? side_stream() : stream_;
  if (!goes_to_graph() || is_over_limit(scratch_bytes()) ||
      cudaEventQuery(own_last_used_.get()) == cudaSuccess)
    free_idle(call, stream);
  heap_block added = heap.allocate_scratch(operation, bytes, stream);
  if (added.memory == nullptr && make_room(call, stream, before))
    added = heap.allocate_scratch(operation, bytes, stream);
  if (added.memory == nullptr) exhausted("and the allocator is out of memory");
  blocks().add(std::move(added));
  if (goes_to_graph()) check_cuda(cudaStreamSynchronize(stream), operation, "allocating scratch");
}

void context_memory::free_idle(unsigned long long call, cudaStream_t stream) noexcept {
  if (stream == side_stream()) cudaStreamWaitEvent(stream, own_last_used_.get());
  own_.free_idle(call, heap, stream);
}

void context_memory::end_operation() noexcept {
  if (std::exchange(has_taken_, false)) {
    blocks().stop_keeping();
    if (heap.lends()) {
      const relaxed_capture relaxed;
      own_.free_idle(scratch_blocks::no_call, heap, stream_);
    } else if (graph_ == nullptr) {
      cudaEventRecord(own_last_used_.get(), stream_);
    }
  }
  graph_ = nullptr;
}

byte_count context_memory::held_by_graphs() const {
  byte_count total;
  for (const graph_memory& graph : graphs_) total = total + graph.scratch.held();
  return total;
}

void context_memory::set_limit(std::optional<byte_count> limit, cudaStream_t stream) {
  if (limit && scratch_bytes() > *limit) release(stream);
  limit_ = limit;
}

// Buffers.

heap_block context_memory::allocate_buffer(byte_count bytes, cudaStream_t stream,
                                           const capture_state& capture) {
  heap_block block = capture.runs_at_once() ? heap.reuse(bytes) : heap_block{};
  if (block.memory != nullptr) return block;
  const bool is_queued = capture.runs_at_once() || (capture.is_active() && heap.lends());
  if (!is_queued) {
    stream = side_stream();
    free_retired(retired_buffers::when::at_once, stream);
  }
  free_destroyed_graphs();
  block = heap.allocate_buffer(bytes, stream);
  if (block.memory == nullptr && make_room(scratch_blocks::no_call, stream, scratch_bytes()))
    block = heap.allocate_buffer(bytes, stream);
  if (block.memory == nullptr)
    throw_cuda_error(cudaErrorMemoryAllocation, "buffer", concat("allocating ", bytes));
  if (!is_queued) check_cuda(cudaStreamSynchronize(stream), "buffer", "allocating");
  return block;
}

void context_memory::free_buffer(const heap_block& block, memory kind,
                                 cudaStream_t after) noexcept {
  if (kind == memory::device) return heap.free(block, after);
  cudaStreamSynchronize(after);
  if (kind == memory::host) std::free(block.memory);
  if (kind == memory::pinned) cudaFreeHost(block.memory);
  if (kind == memory::managed) cudaFree(block.memory);
}

// Giving memory back.

bool context_memory::free_retired(retired_buffers::when now, cudaStream_t stream) noexcept {
  return retired.drain(
      now, [&](const heap_block& block, memory kind) { free_buffer(block, kind, stream); });
}

// CUDA lets go of a graph only after its last replay has ended, so no stream has to be waited for.
void context_memory::free_destroyed_graphs() noexcept {
  graphs_.remove_if([&](graph_memory& graph) {
    if (graph.pin.is_held() || &graph == graph_) return false;
    const relaxed_capture relaxed;
    graph.free(heap, side_stream());
    return true;
  });
}

// CUDA lets go of a destroyed graph on a thread of its own, some microseconds later. Host functions
// run on that thread too, so one that does nothing tells when it has caught up.
void context_memory::await_destroyed_graphs() noexcept {
  if (has_graphs()) {
    cudaLaunchHostFunc(side_stream(), [](void* /*nothing*/) {}, nullptr);
    cudaStreamSynchronize(side_stream());
  }
  free_destroyed_graphs();
}

bool context_memory::has_graphs() {
  const auto lives = [](const graph_memory& graph) { return graph.pin.is_held(); };
  return std::any_of(graphs_.begin(), graphs_.end(), lives) || retired.are_any_in_graphs();
}

/// Frees what it can after an allocation on `stream` has failed. Returns whether another try is
/// worthwhile: something was freed here, or the scratch has shrunk from `scratch_before`.
bool context_memory::make_room(unsigned long long call, cudaStream_t stream,
                               byte_count scratch_before) {
  using when = retired_buffers::when;
  const bool can_wait = capture_of(stream).runs_at_once();
  const bool is_in_order = can_wait && stream != side_stream();
  await_destroyed_graphs();
  free_idle(call, stream);
  const bool had_retired = is_in_order ? free_retired(when::in_stream_order, stream)
                                       : free_retired(when::at_once, side_stream());
  const bool had_recycled = is_in_order && heap.free_recycled(stream);
  const bool had_spare = heap.trim();
  if (scratch_bytes() == scratch_before && !had_retired && !had_recycled && !had_spare)
    return false;
  if (can_wait) cudaStreamSynchronize(stream);
  cudaStreamSynchronize(side_stream());
  heap.trim();
  return true;
}

void context_memory::release(cudaStream_t stream) {
  if (!capture_of(stream).runs_at_once())
    refuse("context", "scratch cannot be freed during capture");
  const relaxed_capture relaxed;
  await_destroyed_graphs();
  free_idle(scratch_blocks::no_call, stream);
  free_retired(retired_buffers::when::in_stream_order, stream);
  heap.free_recycled(stream);
  heap.trim();
}

// The context's stream may be gone by now, so it is not used. cudaFree waits for the device, and
// after that anything can be freed on the side stream.
bool context_memory::close() noexcept {
  const bool is_usable = cudaFree(fixed_.release()) == cudaSuccess;
  if (is_usable) await_destroyed_graphs();
  own_.free_idle(scratch_blocks::no_call, heap, side_stream());
  for (graph_memory& graph : graphs_) graph.scratch.free_foreign(heap, side_stream());
  free_retired(retired_buffers::when::context_ends, side_stream());
  heap.free_recycled(side_stream());
  cudaStreamSynchronize(side_stream());
  heap.trim();
  return is_usable;
}

}  // namespace warpfit::detail

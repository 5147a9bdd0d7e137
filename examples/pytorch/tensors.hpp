// From PyTorch's tensors, streams and allocator to warpfit's.
#pragma once

#include <ATen/core/Tensor.h>
#include <c10/core/GradMode.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAGuard.h>

#include <functional>
#include <map>
#include <mutex>

#include <warpfit/core/matrix.hpp>
#include <warpfit/runtime/context.hpp>

namespace warpfit_torch {

namespace wf = warpfit;

/// Refuses a tensor of another type, and one whose derivative would be lost: autograd cannot follow
/// a pointer.
template <class T>
T* data_of(const at::Tensor& tensor) {
  const bool is_tracked = c10::GradMode::is_enabled() && tensor.requires_grad();
  TORCH_CHECK(!is_tracked && !tensor._fw_grad(0).defined(),
              "warpfit: a bare operator has no derivative; call it from an autograd.Function");
  return tensor.data_ptr<T>();
}

template <class T>
wf::span<T> span_of(const at::Tensor& tensor) {
  TORCH_CHECK(tensor.dim() == 1 && tensor.is_contiguous(),
              "warpfit: expected a contiguous tensor of one dimension, not of shape ",
              tensor.sizes());
  return {data_of<T>(tensor), tensor.numel()};
}

template <class T>
wf::matrix_view<T> rows_of(const at::Tensor& tensor) {
  TORCH_CHECK(tensor.dim() == 2 && tensor.is_contiguous(),
              "warpfit: expected a contiguous tensor of two dimensions, not of shape ",
              tensor.sizes());
  return wf::matrix(data_of<T>(tensor), tensor.size(0), tensor.size(1));
}

inline wf::scratch_allocator caching_allocator() {
  namespace allocator = c10::cuda::CUDACachingAllocator;
  const auto allocate = [](wf::byte_count bytes, cudaStream_t stream) -> void* {
    try {
      return allocator::raw_alloc_with_stream(bytes.value(), stream);
    } catch (const c10::OutOfMemoryError&) {
      return nullptr;  // and warpfit takes a route that needs less
    }
  };
  return {allocate,
          [](void* memory, wf::byte_count, cudaStream_t) { allocator::raw_delete(memory); }};
}

/// Calls f with the context of the current stream. PyTorch's allocator ties memory to a stream, so
/// each has its own context; autograd's threads share it.
inline void on_current_stream(at::Device device, const std::function<void(wf::context&)>& f) {
  static std::mutex mutex;
  // It is never destroyed, since PyTorch's allocator may be gone by then.
  static auto& contexts = *new std::map<std::pair<int, cudaStream_t>, wf::context>;

  const c10::cuda::CUDAGuard guard{device};
  const c10::cuda::CUDAStream stream = c10::cuda::getCurrentCUDAStream();
  const std::lock_guard lock{mutex};
  const auto [entry, is_new] =
      contexts.try_emplace({stream.device_index(), stream.stream()}, stream.stream());
  wf::context& gpu = entry->second;
  if (is_new) gpu.set_scratch_allocator(caching_allocator());
  gpu.check();  // throws for an earlier call's bad index
  f(gpu);
  gpu.release_scratch();
}

/// Calls f with the policy for the tensor's device.
template <class F>
void on_device_of(const at::Tensor& tensor, F f) {
  if (tensor.is_cpu()) return f(wf::host);
  on_current_stream(tensor.device(), [&](wf::gpu_policy gpu) { f(gpu); });
}

/// Calls f with that policy, and a value of the tensor's type.
template <class F>
void on_values_of(const at::Tensor& tensor, F f) {
  on_device_of(tensor, [&](auto policy) {
    tensor.scalar_type() == at::kDouble ? f(policy, 0.0) : f(policy, 0.0F);
  });
}

}  // namespace warpfit_torch

#include <unordered_map>

#include "indexed/detail/factorize/call.hpp"

namespace warpfit::detail {
namespace {

struct key_hash {
  std::size_t operator()(const key_bits& key) const { return hash_of(key); }
};

factorize_call call_for(const factorize_request& request) {
  key_columns keys{};
  for (const key_column& column : request.columns) {
    keys.at[keys.count++] = column;
    keys.bytes += column.bytes;
  }
  return {request.name, keys,          request.count,     request.ids,
          request.room, request.found, request.is_ordered};
}

}  // namespace

template <>
struct runner<factorize_call> {
  static void on_host(host_call& /*host*/, const factorize_call& call) {
    std::unordered_map<key_bits, std::int64_t, key_hash> ids;
    const auto count = [&] { return static_cast<std::int64_t>(ids.size()); };
    for (std::int64_t i = 0, size = call.size(); i < size; ++i) {
      const auto [entry, is_new] = ids.try_emplace(call.keys[i], count());
      if (is_new) call.keep(i, entry->second);
      call.ids.store(i, entry->second);
    }
    call.found.store(0, count());
  }

  static void on_gpu(gpu_call& gpu, const factorize_call& call) {
    if (call.work() == 0) return gpu.zero(call.found.data, byte_count{call.found.width});
    (gpu.takes(routes::hash) ? factorize_by_hashing : factorize_by_sorting)(gpu, call);
  }
};

void factorize_erased(gpu_policy policy, const factorize_request& request) {
  dispatch(policy, call_for(request));
}

void factorize_erased(host_policy policy, const factorize_request& request) {
  dispatch(policy, call_for(request));
}

}  // namespace warpfit::detail

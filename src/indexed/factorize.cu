#include <warpfit/runtime/dispatch/room_check.hpp>

#include "indexed/detail/factorize/call.hpp"

namespace warpfit::detail {
namespace {

factorize_call call_for(const factorize_request& request) {
  return {request.name,      key_columns::of(request.columns),
          request.count,     request.ids,
          request.room,      request.found,
          request.is_ordered};
}

}  // namespace

template <>
struct runner<factorize_call> {
  static void on_host(host_call& /*host*/, const factorize_call& call) { factorize_on_host(call); }

  static void on_gpu(gpu_call& gpu, const factorize_call& call) {
    if (call.work() == 0) return gpu.zero(call.found.data, byte_count{call.found.width});
    if (gpu.takes(routes::one_block)) return factorize_in_one_block(gpu, call);
    (gpu.takes(routes::hash) ? factorize_by_hashing : factorize_by_sorting)(gpu, call);
  }
};

namespace {

/// For calls that do not wait for the stream. Where too many keys for `distinct` are an error
/// anyway, the table needs room only for those that fit.
template <class Policy>
void factorize_once(Policy policy, const factorize_request& request) {
  factorize_call call = call_for(request);
  const bool accepts_loss = request.if_short != short_room::fails || call.room == 0 ||
                            call.room >= most_distinct(call.work(), call.keys.bytes);
  if (!accepts_loss) call.most_keys = call.room;
  const fault_kind kind =
      std::is_same_v<Policy, gpu_policy> ? fault_kind::least_room : fault_kind::room;
  run_checking_room(policy, call.name, {kind, call.found.values(), call.room}, accepts_loss,
                    [&] { dispatch(policy, call); });
}

/// For calls that may wait: repeats the call with larger tables until one holds all the keys. The
/// first has room for the keys that fit `distinct`, and for a million at least. If there is no
/// scratch for that, it starts again from a million.
void factorize_until_whole(gpu_policy policy, factorize_call call) {
  constexpr std::int64_t few_keys = 1 << 20;
  constexpr int growth = 8;
  const auto is_whole = [&] {
    bool may_give_up = false;
    call.may_give_up = &may_give_up;
    dispatch(policy, call);
    if (!may_give_up) return true;
    policy.synchronize();
    return call.found.values()[0] <= call.most_keys;
  };
  call.most_keys = cuda::std::max<std::int64_t>(call.room, few_keys);
  try {
    if (is_whole()) return;
    call.most_keys *= growth;
  } catch (const scratch_exhausted&) {
    if (call.most_keys == few_keys) throw;
    call.most_keys = few_keys;
  }
  while (!is_whole()) call.most_keys *= growth;
}

}  // namespace

void factorize_erased(gpu_policy policy, const factorize_request& request) {
  if (request.if_short != short_room::waits) return factorize_once(policy, request);
  factorize_until_whole(policy, call_for(request));
}

void factorize_erased(host_policy policy, const factorize_request& request) {
  factorize_once(policy, request);
}

}  // namespace warpfit::detail

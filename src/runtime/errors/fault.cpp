#include <warpfit/runtime/errors/fault.hpp>

#include <cuda/std/atomic>
#include <string>

#include <warpfit/core/detail/segmented_argument.hpp>
#include <warpfit/core/error.hpp>

namespace warpfit::detail {

void record_on_host(fault_log& log, const fault& found) {
  const cuda::std::atomic_ref<unsigned long long> priority{log.priority};
  if (priority.load() >= found.priority()) return;
  const cuda::std::atomic_ref<int> lock{log.lock};
  while (lock.exchange(1) != 0) {
  }
  if (priority.load() < found.priority()) {
    log.mailbox->found = found;
    priority.store(found.priority());
  }
  lock.store(0);
}

std::string describe(const fault& found) {
  const std::string value =
      found.is_unsigned ? concat(static_cast<std::uint64_t>(found.value)) : concat(found.value);
  const auto message = [&](const auto&... parts) {
    return concat("wf::", found.operation, ": ", parts...);
  };
  const auto out_of_range = [&](const char* argument, const char* hint = "") {
    return message(argument, '[', found.position, "] is ", value, "; ",
                   found.most < found.least
                       ? std::string{"what it selects from is empty"}
                       : concat("it must be from ", found.least, " to ", found.most),
                   hint);
  };
  switch (found.kind) {
    case fault_kind::count:
      return message("the count of a wf::first is ", value, ", but its bound is ", found.most,
                     "; make room for ", value, ", or pass wf::truncate to wf::first");
    case fault_kind::offset:
      if (found.value <= found.most && (found.value >= 0 || !found.is_unsigned))
        return out_of_range("offsets", found.value < 0 ? "" : ", as offsets never fall");
      return message("offsets[", found.position, "] is ", value, ", but ",
                     segmented_argument(found.operation), " has only ", found.most, " entries");
    case fault_kind::order:
      return out_of_range("order");
    case fault_kind::index:
      return out_of_range("indices");
    case fault_kind::key:
      return out_of_range("keys", ", one for each group; wf::factorize makes any keys dense");
    case fault_kind::bits:
      return out_of_range("keys", ", as wf::bits says");
    case fault_kind::length:
      return out_of_range("lengths", ", for its end to fit the offsets' type");
    case fault_kind::taken:
      return message("indices[", found.position, "] takes ", value,
                     " elements, but the type of out_offsets has room for ", found.most, " more");
    case fault_kind::room:
    case fault_kind::least_room:
      break;
  }
  return message("the output has room for ", found.most, " entries, but needs room for ",
                 found.kind == fault_kind::least_room ? "at least " : "", value,
                 "; pass wf::truncate to keep only what fits");
}

void throw_fault(const fault& found, const std::string& origin) {
  throw index_error{describe(found) + origin, found.position, found.value};
}

}  // namespace warpfit::detail

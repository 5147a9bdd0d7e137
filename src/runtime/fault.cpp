#include <warpfit/runtime/detail/fault.hpp>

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

void throw_fault(const fault& found) {
  if (found.kind == fault_kind::taken) {
    throw index_error{
        concat("wf::", found.operation, ": indices[", found.position, "] takes ", found.value,
               " elements, but the type of out_offsets has room for ", found.most, " more"),
        found.position, found.value};
  }
  constexpr const char* arguments[] = {"offsets", "order", "indices", "keys", "lengths"};
  const std::string value =
      found.is_unsigned ? concat(static_cast<std::uint64_t>(found.value)) : concat(found.value);
  if (found.kind == fault_kind::offset &&
      (found.value > found.most || (found.is_unsigned && found.value < 0))) {
    throw index_error{
        concat("wf::", found.operation, ": offsets[", found.position, "] is ", value, ", but ",
               segmented_argument(found.operation), " has only ", found.most, " entries"),
        found.position, found.value};
  }
  const std::string valid = found.most < found.least
                                ? std::string{"what it selects from is empty"}
                                : concat("it must be from ", found.least, " to ", found.most);
  const char* hint =
      found.kind == fault_kind::offset   ? (found.value < 0 ? "" : ", as offsets never fall")
      : found.kind == fault_kind::length ? ", for its end to fit the offsets' type"
      : found.kind == fault_kind::key ? ", one for each group; wf::factorize makes any keys dense"
                                      : "";
  throw index_error{concat("wf::", found.operation, ": ", arguments[static_cast<int>(found.kind)],
                           '[', found.position, "] is ", value, "; ", valid, hint),
                    found.position, found.value};
}

}  // namespace warpfit::detail

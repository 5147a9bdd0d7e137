// The sorts on wf::host. Pairs of a code and a position are sorted, and then every array is moved.
#include <algorithm>
#include <vector>

#include <warpfit/parts/balance/host_offsets.hpp>

#include "order/rows.hpp"
#include "order/sort/sorts.hpp"

namespace warpfit::detail {
namespace {

template <class Code>
void find_order(const joined_codes& codes, const segment_offsets& offsets, std::int64_t* order) {
  const std::int64_t grain = host_grain * offsets.count / (offsets.covered() + 1) + 1;
  for_each_range(offsets.count, grain, [&](std::int64_t first, std::int64_t last) {
    std::vector<std::pair<Code, std::int64_t>> pairs;
    for_each_segment(offsets, first, last,
                     [&](std::int64_t /*segment*/, std::int64_t begin, std::int64_t end) {
                       pairs.clear();
                       for (std::int64_t i = begin; i < end; ++i)
                         pairs.emplace_back(static_cast<Code>(codes[i]), i);
                       std::sort(pairs.begin(), pairs.end());
                       for (const auto& pair : pairs) order[begin++] = pair.second;
                     });
  });
}

}  // namespace

void sort_on_host(host_call& host, const sort_request& request) {
  const segment_offsets offsets = request.offsets.cut();
  check_offsets_on_host(host, offsets);
  if (offsets.count == 0) return;
  // These buffers are not initialised, so only the pages that the segments cover are touched.
  buffer<std::int64_t> order{warpfit::host, offsets.limit};
  const joined_codes codes{request};
  (codes.bits <= 64 ? find_order<std::uint64_t> : find_order<__uint128_t>)(codes, offsets,
                                                                           order.data());
  // A layout that cannot be moved is refused before anything is written.
  for (const carried_array& array : request.carried) column_for(request.name, array);
  const auto move = [&](carried_array array) {
    if (array.to.empty()) return;
    const bool is_in_place = array.from.data == array.to.data;
    buffer<std::byte> copy{warpfit::host, is_in_place ? dense_bytes(array.to) : 0};
    if (is_in_place) {
      array.from = dense_at(copy.data(), array.to);
      move_rows(host, {column_for(request.name, {array.to, array.from}), {}, offsets});
    }
    move_rows(host, {column_for(request.name, array), integers_of(order), offsets});
  };
  for (const key_column& column : request.keys) move(as_carried(column, request.offsets.limit));
  for (const carried_array& array : request.carried) move(array);
}

}  // namespace warpfit::detail

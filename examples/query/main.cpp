#include <array>
#include <numeric>

#include "example.hpp"
#include "query/serial.hpp"

namespace {

using namespace example;

bool run() {
  constexpr int rows = 100000;
  std::vector<std::uint64_t> customers = drawn<std::uint64_t>(rows, 0, 3000);
  for (std::uint64_t& customer : customers) customer *= 1000000007;
  const auto amounts = drawn<float>(rows, 1, 100);
  std::vector<int> offsets = drawn<int>(rows + 1, 0, 30);
  std::exclusive_scan(offsets.begin(), offsets.end(), offsets.begin(), 0);
  const auto text = drawn<char>(offsets.back(), 'a', 'z');
  std::array<bool, rows> wanted{};
  for (int row = 0; row < rows; ++row) wanted[row] = amounts[row] > 60;

  const wf::context gpu;
  wf::buffer<bool> mask{gpu, rows};
  wf::copy(gpu, wanted, mask);
  wf::buffer<std::uint64_t> found{gpu, rows};
  wf::buffer<float> totals{gpu, rows};
  wf::buffer<float> means{gpu, rows};
  wf::buffer<int> counts{gpu, rows};
  wf::buffer<char> notes{gpu, text.size()};
  wf::buffer<int> note_offsets{gpu, rows + 1};
  const report_size size = query(gpu,
                                 {to_device(gpu, customers), to_device(gpu, amounts),
                                  to_device(gpu, text), to_device(gpu, offsets)},
                                 mask, {found, totals, means, counts, notes, note_offsets});
  std::cout << size.rows << " sales to " << size.customers << " customers\n";

  const auto whole = [](const auto& values) { return wf::span{values.data(), values.size()}; };
  serial::report expected =
      serial::query({whole(customers), whole(amounts), whole(text), whole(offsets)}, wanted);
  const auto front = [&](const auto& values, std::int64_t n) {
    return to_host(gpu, wf::first(values, n));
  };
  std::vector<double> expected_totals;
  std::vector<double> expected_means;
  std::vector<int> expected_counts;
  for (const std::uint64_t customer : front(found, size.customers)) {
    const serial::group own = expected.groups.at(customer);
    expected.groups.erase(customer);
    expected_totals.push_back(own.total);
    expected_means.push_back(own.total / own.count);
    expected_counts.push_back(own.count);
  }
  return expected.groups.empty() && front(counts, size.customers) == expected_counts &&
         are_close(front(totals, size.customers), expected_totals, 1e-5) &&
         are_close(front(means, size.customers), expected_means, 1e-5) &&
         front(note_offsets, size.rows + 1) == expected.text_offsets &&
         front(notes, expected.text_offsets.back()) == expected.text;
}

}  // namespace

int main() { return run_example(run); }

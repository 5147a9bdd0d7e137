#include <warpfit/elementwise/fill.hpp>

#include <cstring>
#include <vector>

#include <warpfit/core/word.hpp>
#include <warpfit/elementwise/for_each_index.hpp>
#include <warpfit/elementwise/transform.hpp>

namespace warpfit::detail {
namespace {

struct fill_call {
  const char* name;
  std::byte* out;
  std::int64_t size;
  span<const std::byte> value;

  int word() const { return common_word(value.size(), out); }
  std::int64_t work() const { return size; }
  std::string signature() const { return concat('b', value.size()); }
};

template <class Word>
struct constant {
  Word word;

  WARPFIT_HOST_DEVICE Word operator()() const { return word; }
};

template <class Word>
struct repeat_words {
  const Word* value;
  Word* out;
  std::int64_t words;

  WARPFIT_HOST_DEVICE void operator()(std::int64_t word, std::int64_t element) const {
    out[element * words + word] = value[word];
  }
};

const std::byte* reachable_value(gpu_call& gpu, const fill_call& call) {
  return gpu.upload(call.value);
}

const std::byte* reachable_value(host_call& /*host*/, const fill_call& call) {
  return call.value.data();
}

/// An element of one word is a transform with no input; a wider one is repeated word by word.
template <class Word, class Where, class Path>
void fill_words(Where& where, const fill_call& call, Path path) {
  auto* out = reinterpret_cast<Word*>(call.out);
  const std::int64_t words = call.value.size() / std::int64_t{sizeof(Word)};
  if (words == 1) {
    constant<Word> value{};
    std::memcpy(&value.word, call.value.data(), sizeof(Word));
    path(where, transform_call<constant<Word>, type_list<>, type_list<Word>>{
                    call.name, call.size, {}, {out}, value});
  } else if (call.size != 0) {
    const auto* value = reinterpret_cast<const Word*>(reachable_value(where, call));
    path(where, for_each_call<2, repeat_words<Word>>{
                    call.name, {words, call.size}, words * call.size, {value, out, words}});
  }
}

template <class Where, class Path>
void fill_by(Where& where, const fill_call& call, Path path) {
  with_word(call.word(), [&](auto word) { fill_words<decltype(word)>(where, call, path); });
}

void run_host(host_call& host, const fill_call& call) {
  fill_by(host, call, [](host_call& where, const auto& words) { run_host(where, words); });
}

void run_library(gpu_call& gpu, const fill_call& call) {
  fill_by(gpu, call, [](gpu_call& where, const auto& words) { run_library(where, words); });
}

void run_custom(gpu_call& gpu, const fill_call& call) {
  fill_by(gpu, call, [](gpu_call& where, const auto& words) { run_custom(where, words); });
}

template <class Policy>
void checked_fill(Policy policy, const region& out, const void* value) {
  check_arguments(policy, "fill", {out});
  // A copy that is aligned for any word, and cannot be one of the elements being written.
  const auto* bytes = static_cast<const std::byte*>(value);
  const std::vector<std::byte> own(bytes, bytes + out.element_bytes);
  run(policy, fill_call{"fill", static_cast<std::byte*>(const_cast<void*>(out.data)), out.rows,
                        span_of(own)});
}

}  // namespace

void fill_erased(gpu_policy policy, const region& out, const void* value) {
  checked_fill(policy, out, value);
}

void fill_erased(host_policy policy, const region& out, const void* value) {
  checked_fill(policy, out, value);
}

}  // namespace warpfit::detail

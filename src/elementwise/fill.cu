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
  ranking rank(const thresholds& /*card*/) const {
    const bool is_one_word = word() == value.size();
    return ranking{}
        .then(routes::tiles)
        .then(routes::cub_transform, is_one_word)
        .then(routes::cub_for, !is_one_word);
  }
  std::string signature() const { return concat('b', value.size()); }
};

template <class Word>
struct same_word {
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

template <class Call>
void hand_on(host_call& host, const Call& call) {
  runner<Call>::on_host(host, call);
}

template <class Call>
void hand_on(gpu_call& gpu, const Call& call) {
  runner<Call>::on_gpu(gpu, call);
}

/// An element of one word is a transform with no input; a wider one is repeated word by word.
template <class Word, class Where>
void fill_words(Where& where, const fill_call& call) {
  auto* out = reinterpret_cast<Word*>(call.out);
  const std::int64_t words = call.value.size() / std::int64_t{sizeof(Word)};
  if (words == 1) {
    same_word<Word> value{};
    std::memcpy(&value.word, call.value.data(), sizeof(Word));
    hand_on(where, transform_call<same_word<Word>, type_list<>, type_list<Word>>{
                       call.name, call.size, {}, {out}, value});
  } else if (call.size != 0) {
    const auto* value = reinterpret_cast<const Word*>(reachable_value(where, call));
    hand_on(where, for_each_call<2, repeat_words<Word>>{
                       call.name, {words, call.size}, words * call.size, {value, out, words}});
  }
}

template <class Where>
void fill_on(Where& where, const fill_call& call) {
  with_word(call.word(), [&](auto word) { fill_words<decltype(word)>(where, call); });
}

}  // namespace

template <>
struct runner<fill_call> {
  static void on_host(host_call& host, const fill_call& call) { fill_on(host, call); }

  static void on_gpu(gpu_call& gpu, const fill_call& call) { fill_on(gpu, call); }
};

namespace {

template <class Policy>
void checked_fill(Policy policy, const region& out, const void* value) {
  check_arguments(policy, "fill", {out});
  // A copy that is aligned for any word, and cannot be one of the elements being written.
  const auto* bytes = static_cast<const std::byte*>(value);
  const std::vector<std::byte> own(bytes, bytes + out.element_bytes);
  dispatch(policy, fill_call{"fill", static_cast<std::byte*>(const_cast<void*>(out.data)), out.rows,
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

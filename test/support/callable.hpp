#pragma once

namespace test {

// Refers to a function object for the length of a call. The tests pass thousands of lambdas, and
// std::function would compile a dozen functions for each.
template <class... Arguments>
class callable {
 public:
  callable() = default;

  template <class F>
  callable(const F& f)
      : object_{&f}, call_{[](const void* object, Arguments... given) {
          (*static_cast<const F*>(object))(given...);
        }} {}

  void operator()(Arguments... given) const { call_(object_, given...); }

 private:
  const void* object_ = nullptr;
  void (*call_)(const void*, Arguments...) = nullptr;
};

}  // namespace test

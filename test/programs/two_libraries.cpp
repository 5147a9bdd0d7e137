// A program, two shared libraries that it links and one that it loads, all with warpfit inside.
#include <dlfcn.h>

#include "../../examples/example.hpp"

extern "C" float first_sum(const wf::context* given);
extern "C" float second_sum(const wf::context* given);

namespace {

bool all_launch() {
  void* loaded = dlopen("libthird_sum.so", RTLD_NOW | RTLD_GLOBAL);
  if (loaded == nullptr) throw std::runtime_error{dlerror()};
  const auto third_sum = reinterpret_cast<decltype(&first_sum)>(dlsym(loaded, "third_sum"));
  const wf::context gpu;
  bool is_right = true;
  for (const auto sum : {first_sum, second_sum, third_sum})
    is_right &= sum(nullptr) == 14 && sum(&gpu) == 14;
  return is_right && wf::reduce(gpu, to_device(gpu, std::vector<float>{1, 2}), wf::sum{}) == 3;
}

}  // namespace

int main() { return run_example(all_launch); }

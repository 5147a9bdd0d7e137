// A wf::context for each stream that Python has made a call on.
#pragma once

#include <nanobind/nanobind.h>

#include <functional>

#include "array.hpp"

namespace binding {

/// Calls f without the GIL: on the host, or on the framework's current stream of that device.
/// Before that, it throws any index_error that has arrived from another stream.
void run_on(nanobind::handle framework, std::optional<int> device,
            const std::function<void(policy)>& f);

/// Waits for every device that has been used, and throws what the kernels found.
void synchronize();

}  // namespace binding

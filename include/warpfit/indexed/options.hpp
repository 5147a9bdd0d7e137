// The options of the indexed operations.
#pragma once

#include <warpfit/core/index_options.hpp>

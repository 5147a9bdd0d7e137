// The reducers of the reductions.
#pragma once

#include <warpfit/core/reducers.hpp>

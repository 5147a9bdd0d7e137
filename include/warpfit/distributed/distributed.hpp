// The same operations over shards, on NCCL. Link warpfit::distributed.
#pragma once

#include <warpfit/distributed/indexed.hpp>
#include <warpfit/distributed/reduce.hpp>
#include <warpfit/distributed/team.hpp>

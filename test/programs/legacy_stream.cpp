// The other half of per_thread_stream.cu. It is built without optimisation, so that it holds its
// own copy of the constructor for the linker to confuse.
#include <warpfit/runtime/context.hpp>

warpfit::context legacy_context() { return {}; }

# The calls that warpfit::warpfit has beside the core: those of every archive.cu. A program links a
# compiled file whole or not at all, so each group holds calls that tend to be used together.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */archive.cu)
set(long_sources reduce/archive.cu indexed/archive.cu)
list(REMOVE_ITEM sources ${long_sources})
add_library(warpfit_calls OBJECT)
warpfit_library(warpfit_calls)
warpfit_unity(warpfit_calls SOURCES ${sources} GROUPS "scatters=/scatter_reduce/")

# Segments and bags take minutes, so their lists of types are cut into parts. A part has both for its
# types, since they share kernels.
set(parts 6)
list(TRANSFORM long_sources REPLACE ".+" "#include \"\\0\"\n")
list(JOIN long_sources "" includes)
foreach(number RANGE 1 ${parts})
  set(unit ${CMAKE_CURRENT_BINARY_DIR}/unity/warpfit_calls_segments_${number}.cu)
  file(CONFIGURE OUTPUT ${unit} CONTENT
       "#define WARPFIT_PART (${number} - 1)\n#define WARPFIT_PARTS ${parts}\n${includes}")
  target_sources(warpfit_calls PRIVATE ${unit})
endforeach()

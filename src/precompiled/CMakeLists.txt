# The calls that warpfit::warpfit has beside the core: those of every archive.cu.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/archive.cu)

# Their host code only launches kernels, since a call on wf::host is compiled in the user's file.
warpfit_optimise_host(${WARPFIT_CALLS_OPTIMISATION})
add_library(warpfit_calls OBJECT)
warpfit_library(warpfit_calls)

# Compiles the files in several parts, each with its share of their lists of types.
function(warpfit_in_parts name parts)
  if(WARPFIT_FEWEST_FILES AND parts GREATER 2)
    set(parts 2)
  endif()
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/src/ OUTPUT_VARIABLE taken)
  list(REMOVE_ITEM sources ${taken})
  set(sources ${sources} PARENT_SCOPE)
  list(TRANSFORM ARGN REPLACE ".+" "#include \"\\0\"\n" OUTPUT_VARIABLE includes)
  list(JOIN includes "" includes)
  foreach(number RANGE 1 ${parts})
    set(unit ${CMAKE_CURRENT_BINARY_DIR}/unity/warpfit_calls_${name}_${number}.cu)
    file(CONFIGURE OUTPUT ${unit} CONTENT
         "#define WARPFIT_PART (${number} - 1)\n#define WARPFIT_PARTS ${parts}\n${includes}")
    target_sources(warpfit_calls PRIVATE ${unit})
  endforeach()
endfunction()

# Parts compile side by side, and a program links only those that it calls. Segments and bags of one
# type stay together, since they share kernels. So do a type's minimum and maximum, which lie four
# entries apart in their list.
warpfit_in_parts(segments 4 reduce/archive.cu indexed/archive.cu)
warpfit_in_parts(scatters 3 indexed/detail/scatter_reduce/archive.cu)
warpfit_unity(warpfit_calls SOURCES ${sources})

# What a target needs to compile against warpfit and to link it.
function(warpfit_library target)
  warpfit_archive(${target})
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE ${PROJECT_SOURCE_DIR}/src)
  # A parent project may have only one of the two languages, and then knows no feature of the other.
  target_compile_features(${target} PUBLIC $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_17>
                                    PRIVATE cxx_std_17 cuda_std_17)
  target_compile_options(${target} PUBLIC $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--extended-lambda>)
  target_link_libraries(${target} PUBLIC CCCL::CCCL CUDA::cudart_static ${CMAKE_DL_LIBS})
  if(OpenMP_CXX_FOUND)
    target_link_libraries(${target} PUBLIC OpenMP::OpenMP_CXX)
    # nvcc's host compiler need not be the C++ compiler. Both g++ and clang know this spelling.
    target_compile_options(${target} PUBLIC $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-Xcompiler=-fopenmp>)
  endif()
  if(WARPFIT_NO_LIBRARY_PATH)
    target_compile_definitions(${target} INTERFACE WARPFIT_NO_LIBRARY_PATH)
  endif()
endfunction()

# Several files of the core let more processors share the work, and a program link less. The benchmark
# gains neither: it calls everything, and its own largest file takes longer than the whole core.
if(WARPFIT_BUILD_BENCH AND NOT WARPFIT_PRECOMPILED)
  set(WARPFIT_FEWEST_FILES ON)
endif()

# The core: the runtime, and the operations whose kernels do not depend on the caller's types.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp *.cu)
list(FILTER sources EXCLUDE REGEX "^distributed/|/archive\\.cu$")
add_library(warpfit_core_objects OBJECT)
warpfit_library(warpfit_core_objects)
target_compile_definitions(warpfit_core_objects PRIVATE WARPFIT_CORE_ONLY)
warpfit_unity(warpfit_core_objects SOURCES ${sources} GROUPS
  "runtime=^(core|sizing|runtime)/.*\\.cpp$"
  "keys=^(indexed|parts)/(detail/)?(factorize|group|hash|histogram|index_plan|key_table|narrow|plan|scatter_reduce|sort).*\\.cu$"
  "order=^order/.*\\.cu$"
  "lists=^(append|ragged|reduce|scan)/.*\\.cu$")

add_library(warpfit_core STATIC $<TARGET_OBJECTS:warpfit_core_objects>)
add_library(warpfit::core ALIAS warpfit_core)
warpfit_library(warpfit_core)
set_target_properties(warpfit_core PROPERTIES EXPORT_NAME core)
# A target that links both libraries, as through a dependency, has the precompiled calls.
target_compile_definitions(warpfit_core INTERFACE
  $<$<NOT:$<BOOL:$<TARGET_PROPERTY:WARPFIT_LINKS_PRECOMPILED>>>:WARPFIT_CORE_ONLY>)

if(WARPFIT_PRECOMPILED)
  add_subdirectory(precompiled)
  add_library(warpfit STATIC $<TARGET_OBJECTS:warpfit_core_objects> $<TARGET_OBJECTS:warpfit_calls>)
  add_library(warpfit::warpfit ALIAS warpfit)
  warpfit_library(warpfit)
  set_target_properties(warpfit PROPERTIES
    COMPATIBLE_INTERFACE_BOOL WARPFIT_LINKS_PRECOMPILED INTERFACE_WARPFIT_LINKS_PRECOMPILED ON)
endif()

if(WARPFIT_DISTRIBUTED)
  add_subdirectory(distributed)
endif()

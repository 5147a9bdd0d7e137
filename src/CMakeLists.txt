file(GLOB_RECURSE usual_sources CONFIGURE_DEPENDS *.cpp *.cu)
list(FILTER usual_sources EXCLUDE REGEX "/src/distributed/[^/]*$")

# The reductions take minutes to compile, so each family's are cut into parts.
set(archive_lists usual other)
set(archive_parts 2)
foreach(family reduce scan indexed)
  list(FILTER usual_sources EXCLUDE REGEX "/src/${family}/archive.cu$")
  foreach(list IN LISTS archive_lists)
    string(COMPARE EQUAL ${list} usual is_usual)
    foreach(number RANGE 1 ${archive_parts})
      file(CONFIGURE OUTPUT ${family}_${list}_${number}.cu CONTENT "#define WARPFIT_LIST ${list}_reductions
#define WARPFIT_IS_USUAL ${is_usual}
#define WARPFIT_PART (${number} - 1)
#define WARPFIT_PARTS ${archive_parts}
#include \"${family}/archive.cu\"\n")
      list(APPEND ${list}_sources ${CMAKE_CURRENT_BINARY_DIR}/${family}_${list}_${number}.cu)
    endforeach()
  endforeach()
endforeach()

# The benchmark links the first of these, and so does not wait for reductions that it never calls.
add_library(warpfit_usual OBJECT ${usual_sources})
add_library(warpfit STATIC $<TARGET_OBJECTS:warpfit_usual> ${other_sources})
add_library(warpfit::warpfit ALIAS warpfit)
foreach(target warpfit_usual warpfit)
  warpfit_archive(${target})
  target_include_directories(${target}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
    PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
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
endforeach()

if(WARPFIT_DISTRIBUTED)
  add_subdirectory(distributed)
endif()

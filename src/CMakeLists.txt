file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.cu)
list(FILTER sources EXCLUDE REGEX "/src/distributed/[^/]*$")

# The reductions take minutes to compile, so each family's are cut into parts.
set(archive_parts 4)
foreach(family reduce scan indexed)
  list(FILTER sources EXCLUDE REGEX "/src/${family}/archive.cu$")
  foreach(number RANGE 1 ${archive_parts})
    file(CONFIGURE OUTPUT ${family}_${number}.cu CONTENT "#define WARPFIT_PART (${number} - 1)
#define WARPFIT_PARTS ${archive_parts}
#include \"${family}/archive.cu\"\n")
    list(APPEND sources ${CMAKE_CURRENT_BINARY_DIR}/${family}_${number}.cu)
  endforeach()
endforeach()

add_library(warpfit STATIC ${sources})
add_library(warpfit::warpfit ALIAS warpfit)
warpfit_archive(warpfit)
target_include_directories(warpfit
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
# A parent project may have only one of the two languages, and then knows no feature of the other.
target_compile_features(warpfit PUBLIC $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_17>
                                PRIVATE cxx_std_17 cuda_std_17)
target_compile_options(warpfit PUBLIC $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--extended-lambda>)
target_link_libraries(warpfit PUBLIC CCCL::CCCL CUDA::cudart_static ${CMAKE_DL_LIBS})
if(OpenMP_CXX_FOUND)
  target_link_libraries(warpfit PUBLIC OpenMP::OpenMP_CXX)
  # nvcc's host compiler need not be the C++ compiler. Both g++ and clang know this spelling.
  target_compile_options(warpfit PUBLIC $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-Xcompiler=-fopenmp>)
endif()

if(WARPFIT_DISTRIBUTED)
  add_subdirectory(distributed)
endif()

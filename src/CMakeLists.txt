file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp *.cu)
list(FILTER sources EXCLUDE REGEX "/src/distributed/[^/]*$")

add_library(warpfit STATIC ${sources})
add_library(warpfit::warpfit ALIAS warpfit)
warpfit_archive(warpfit)
target_include_directories(warpfit
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_features(warpfit PUBLIC cxx_std_17 PRIVATE cuda_std_17)
target_compile_options(warpfit PUBLIC $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--extended-lambda>)
target_link_libraries(warpfit PUBLIC CCCL::CCCL CUDA::cudart_static ${CMAKE_DL_LIBS})
if(OpenMP_CXX_FOUND)
  target_link_libraries(warpfit PUBLIC OpenMP::OpenMP_CXX)
  target_compile_options(warpfit PUBLIC
    $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-Xcompiler=${OpenMP_CXX_FLAGS}>)
endif()

if(WARPFIT_DISTRIBUTED)
  add_subdirectory(distributed)
endif()

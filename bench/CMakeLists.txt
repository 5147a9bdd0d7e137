# The part that needs neither a GPU nor Google Benchmark, which the tests link too.
add_library(warpfit_bench_input OBJECT
  harness/npy.cpp harness/options.cpp harness/real_input.cpp harness/report.cpp
  harness/scoreboard.cpp)
warpfit_own_target(warpfit_bench_input)
target_include_directories(warpfit_bench_input PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(warpfit_bench_input PRIVATE warpfit_usual)

file(GLOB cases CONFIGURE_DEPENDS cases/*.cpp cases/*.cu peers/*.cpp peers/*.cu
     programs/*.cpp programs/*.cu)
add_executable(warpfit_bench main.cpp harness/runner.cpp harness/integers.cu ${cases})
warpfit_own_target(warpfit_bench)
target_link_libraries(warpfit_bench PRIVATE
  warpfit_usual warpfit_programs warpfit_bench_input benchmark::benchmark
  CUDA::cublas CUDA::cusparse)
set_target_properties(warpfit_bench PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

# Google Benchmark wants a unit on this flag from 1.8 on, and refuses one before.
set(min_time 0.05s)
if(benchmark_VERSION AND benchmark_VERSION VERSION_LESS 1.8)
  set(min_time 0.05)
endif()
set_property(SOURCE main.cpp PROPERTY COMPILE_DEFINITIONS WARPFIT_BENCH_MIN_TIME="${min_time}")

if(PROJECT_IS_TOP_LEVEL)
  add_custom_target(compare COMMAND warpfit_bench USES_TERMINAL)
endif()

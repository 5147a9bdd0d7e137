# At -O3, nearly half of the time to compile the cases would go to their host code.
warpfit_optimise_host(${WARPFIT_BENCH_OPTIMISATION})

# The part that needs neither a GPU nor Google Benchmark, which the tests link too.
file(GLOB input CONFIGURE_DEPENDS harness/*.cpp forms/points.cpp forms/scoreboard.cpp)
list(FILTER input EXCLUDE REGEX "/runner\\.cpp$")
add_library(warpfit_bench_input OBJECT)
warpfit_own_target(warpfit_bench_input)
warpfit_unity(warpfit_bench_input SOURCES ${input})
target_include_directories(warpfit_bench_input PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(warpfit_bench_input PRIVATE ${warpfit_bench_library})

# The cases of the group "sums" make the same calls, which on warpfit::core they compile only once.
file(GLOB cases CONFIGURE_DEPENDS cases/*.cpp cases/*.cu forms/cases.cpp forms/*.cu harness/*.cu peers/*.cpp peers/*.cu
     programs/*.cpp programs/*.cu)
add_library(warpfit_bench_cases OBJECT)
warpfit_own_target(warpfit_bench_cases)
warpfit_unity(warpfit_bench_cases SOURCES ${cases} harness/runner.cpp main.cpp AS_CUDA ${warpfit_program_sources}
  GROUPS "sums=^(cases/(bags|edges|fused|keys|outputs|ragged|scan|scatter_reduce|segments|views)|forms/.*)\\.cu$|^\\.\\./examples/")
target_link_libraries(warpfit_bench_cases PUBLIC
  ${warpfit_bench_library} warpfit_programs warpfit_bench_input benchmark::benchmark
  CUDA::cublas CUDA::cusparse)

add_executable(warpfit_bench)
target_link_libraries(warpfit_bench PRIVATE warpfit_bench_cases warpfit_programs warpfit_bench_input)
set_target_properties(warpfit_bench PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

# Google Benchmark wants a unit on --benchmark_min_time from 1.8 on, and refuses one before.
if(benchmark_VERSION AND benchmark_VERSION VERSION_LESS 1.8)
  target_compile_definitions(warpfit_bench_cases PRIVATE WARPFIT_BENCH_BARE_MIN_TIME)
endif()

if(PROJECT_IS_TOP_LEVEL)
  add_custom_target(compare COMMAND warpfit_bench USES_TERMINAL)
endif()

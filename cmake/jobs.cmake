# How many compilers run at once: one for each core, as far as the memory allows.
include(ProcessorCount)
ProcessorCount(jobs)
cmake_host_system_information(RESULT megabytes QUERY TOTAL_PHYSICAL_MEMORY)
math(EXPR affordable "${megabytes} / 3000")
if(affordable LESS jobs)
  set(jobs ${affordable})
endif()
if(jobs EQUAL 0)
  set(jobs 1)
endif()
set(WARPFIT_JOBS ${jobs} CACHE STRING "The most compilers that a preset's build runs at once")

# A preset cannot compute its "jobs". Ninja takes them as a pool, and Make from a file that the presets name.
set_property(GLOBAL APPEND PROPERTY JOB_POOLS compilers=${WARPFIT_JOBS})
set(CMAKE_JOB_POOL_COMPILE compilers)
file(CONFIGURE OUTPUT jobs.mk CONTENT "ifeq ($(MAKELEVEL),0)\nMAKEFLAGS += -j${WARPFIT_JOBS}\nendif\n")

include(${PROJECT_SOURCE_DIR}/cmake/nccl.cmake)

add_library(warpfit_distributed STATIC collective.cpp delivery.cu)
add_library(warpfit::distributed ALIAS warpfit_distributed)
warpfit_archive(warpfit_distributed)
set_target_properties(warpfit_distributed PROPERTIES EXPORT_NAME distributed)
target_include_directories(warpfit_distributed PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(warpfit_distributed PUBLIC warpfit warpfit::nccl)

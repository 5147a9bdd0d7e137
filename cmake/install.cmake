include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/warpfit)

install(TARGETS warpfit EXPORT warpfit-targets)
install(EXPORT warpfit-targets NAMESPACE warpfit:: DESTINATION ${package_dir})
install(DIRECTORY include/warpfit TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(FILES cmake/cccl.cmake DESTINATION ${package_dir})
if(WARPFIT_DISTRIBUTED)
  install(TARGETS warpfit_distributed EXPORT warpfit-distributed-targets)
  install(EXPORT warpfit-distributed-targets NAMESPACE warpfit:: DESTINATION ${package_dir})
  install(FILES cmake/nccl.cmake DESTINATION ${package_dir})
endif()
if(TARGET warpfit_bench)
  install(TARGETS warpfit_bench)
endif()

configure_package_config_file(cmake/warpfit-config.cmake.in warpfit-config.cmake
                              INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(warpfit-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/warpfit-config.cmake
              ${PROJECT_BINARY_DIR}/warpfit-config-version.cmake DESTINATION ${package_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()

# Gives a target its sources as a few unity files, which include them. A compiler takes longer to parse
# CCCL than to compile most of the sources, and CMake's own UNITY_BUILD serves CUDA only from 3.31 on.
#
#   warpfit_unity(app SOURCES ${sources} GROUPS "sorts=^sort/" "scans=^scan/|_scan")
#
# A source joins the first group whose expression matches its path below the current folder, or else
# the group "rest". Each group becomes a .cpp and a .cu file, such as unity/app_sorts.cu. Sources that
# are listed after AS_CUDA go into the .cu file, whatever their names. The files of a group share their
# unnamed namespaces.
option(WARPFIT_FEWEST_FILES "Join the groups of unity files: less work, on fewer cores and with more memory" OFF)
mark_as_advanced(WARPFIT_FEWEST_FILES)

function(warpfit_unity target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;AS_CUDA;GROUPS")
  if(WARPFIT_FEWEST_FILES)
    unset(arg_GROUPS)
  endif()
  set(units)
  foreach(source IN LISTS arg_SOURCES arg_AS_CUDA)
    cmake_path(GET source EXTENSION LAST_ONLY extension)
    if(source IN_LIST arg_AS_CUDA)
      set(extension .cu)
    endif()
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE path)
    foreach(group IN LISTS arg_GROUPS ITEMS "rest=.")
      string(REGEX MATCH "^([^=]+)=(.+)$" group "${group}")
      set(unit ${target}_${CMAKE_MATCH_1}${extension})
      if(path MATCHES "${CMAKE_MATCH_2}")
        break()
      endif()
    endforeach()
    list(APPEND units ${unit})
    string(APPEND text_of_${unit} "#include \"${source}\"\n")
  endforeach()

  list(REMOVE_DUPLICATES units)
  foreach(unit IN LISTS units)
    file(CONFIGURE OUTPUT unity/${unit} CONTENT "@text_of_${unit}@" @ONLY)
    target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/unity/${unit})
  endforeach()
endfunction()

# Each NAME.toml here gives the target planted-NAME: a whole locksim, at planted/NAME, with that bug in it.
# The patched objects come ahead of the libraries, so the linker never takes the true ones.
find_package(Python3 3.11 COMPONENTS Interpreter)
if(NOT Python3_FOUND)
  return()
endif()

add_custom_target(planted ALL)

file(GLOB bugs CONFIGURE_DEPENDS "${CMAKE_CURRENT_LIST_DIR}/*.toml")
list(FILTER bugs EXCLUDE REGEX "\\.scenario\\.toml$")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${bugs})

foreach(bug IN LISTS bugs)
  get_filename_component(name "${bug}" NAME_WLE)
  file(STRINGS "${bug}" files REGEX "^file *=")
  list(TRANSFORM files REPLACE "^file *= *[\"']([^\"']*)[\"'].*" "\\1")
  list(REMOVE_DUPLICATES files)

  add_executable(planted-${name} EXCLUDE_FROM_ALL)
  foreach(file IN LISTS files)
    set(patched "${CMAKE_CURRENT_BINARY_DIR}/patched/${name}/${file}")
    add_custom_command(
      OUTPUT "${patched}"
      COMMAND Python3::Interpreter "${CMAKE_CURRENT_LIST_DIR}/patch.py" "${bug}" "${file}" "${patched}"
      DEPENDS "${bug}" "${PROJECT_SOURCE_DIR}/${file}" "${CMAKE_CURRENT_LIST_DIR}/patch.py"
      WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
      VERBATIM)
    target_sources(planted-${name} PRIVATE "${patched}")
  endforeach()
  target_link_libraries(planted-${name} PRIVATE locksim_main)
  # Taking a rule out often leaves a variable unused.
  target_compile_options(planted-${name} PRIVATE -w)
  set_target_properties(planted-${name} PROPERTIES OUTPUT_NAME ${name} EXPORT_COMPILE_COMMANDS OFF
                                                   RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/planted")
  add_dependencies(planted planted-${name})
endforeach()

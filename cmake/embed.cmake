# locksim_embed(TARGET HEADER FUNCTION FILE...) compiles the files into TARGET, and defines
# `std::span<const EmbeddedFile> locksim::FUNCTION()`, which HEADER declares.
# The build runs this same file as a script to write the source.

if(NOT CMAKE_SCRIPT_MODE_FILE)
  function(locksim_embed target header function)
    set(output "${PROJECT_BINARY_DIR}/generated/${function}.cpp")
    add_custom_command(
      OUTPUT "${output}"
      COMMAND "${CMAKE_COMMAND}" "-DHEADER=${header}" "-DFUNCTION=${function}" "-DFILES=${ARGN}"
              "-DOUTPUT=${output}" -P "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
      DEPENDS ${ARGN} "${CMAKE_CURRENT_FUNCTION_LIST_FILE}"
      VERBATIM)
    target_sources(${target} PRIVATE "${output}")
  endfunction()
  return()
endif()

set(entries "")
foreach(path IN LISTS FILES)
  get_filename_component(name "${path}" NAME_WLE)
  file(SIZE "${path}" size)
  file(READ "${path}" bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND entries "      {\"${name}\", {\"${bytes}\", ${size}}},\n")
endforeach()
file(WRITE "${OUTPUT}" "#include \"${HEADER}\"

std::span<const locksim::EmbeddedFile> locksim::${FUNCTION}() {
  static constexpr EmbeddedFile files[] = {
${entries}  };
  return files;
}
")

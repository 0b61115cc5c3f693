# Builds the program's busiest folders with profile-guided and link-time optimisation. The profile comes from an
# instrumented program that the build makes and runs. These objects come ahead of the libraries, so the linker
# takes from those only what is left. The libraries stay plain, and link with any compiler.

set(busiest sim protocols/raft protocols/etcd protocols/zab protocols/zookeeper protocols/redlock scenarios/run
            analysis/checkers analysis/metrics)
set(work "${PROJECT_BINARY_DIR}/profiled")

set(units)
set(counts)
foreach(folder IN LISTS busiest)
  get_filename_component(name "${folder}" NAME)
  file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/${folder}/*.cpp")
  list(TRANSFORM sources REPLACE "(.+)" "#include \"\\1\"\n")
  string(JOIN "" text ${sources})
  file(CONFIGURE OUTPUT "${work}/${name}.cpp" CONTENT "${text}" @ONLY)
  # g++ names the counts, and the functions in them, after this. Both builds must agree on it.
  set_source_files_properties("${work}/${name}.cpp" PROPERTIES COMPILE_OPTIONS "-dumpbase;${work}/${name}")
  list(APPEND units "${work}/${name}.cpp")
  list(APPEND counts "${work}/${name}.gcda")
endforeach()

foreach(stage instrumented profiled)
  add_library(locksim_${stage} OBJECT ${units})
  target_link_libraries(locksim_${stage} PRIVATE locksim_scenarios nlohmann_json::nlohmann_json)
  # The libraries' build of the same code gives the warnings. A compiler cache would not see the counts.
  target_compile_options(locksim_${stage} PRIVATE -O2 -w)
  set_target_properties(locksim_${stage} PROPERTIES CXX_COMPILER_LAUNCHER "" EXPORT_COMPILE_COMMANDS OFF)
endforeach()

target_compile_options(locksim_instrumented PRIVATE -fprofile-generate)
add_executable(trainee $<TARGET_OBJECTS:locksim_instrumented>)
target_link_libraries(trainee PRIVATE locksim_main)
target_link_options(trainee PRIVATE -fprofile-generate)
set_target_properties(trainee PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${work}")

add_custom_command(
  OUTPUT "${work}/trained.hpp"
  COMMAND "${CMAKE_COMMAND}" -E rm -f ${counts}
  COMMAND trainee sweep chaos --seeds 40 --jobs 1 > "${work}/training.txt"
  COMMAND trainee compare baseline --seeds 20 --jobs 1 > "${work}/training.txt"
  COMMAND "${CMAKE_COMMAND}" -E touch "${work}/trained.hpp"
  DEPENDS trainee
  COMMENT "Training the optimiser"
  VERBATIM)
add_custom_target(training DEPENDS "${work}/trained.hpp")

add_dependencies(locksim_profiled training)
# The empty header has the objects built again after each training.
target_compile_options(locksim_profiled PRIVATE -fprofile-use -fprofile-partial-training -flto
                                                "-include${work}/trained.hpp")
target_sources(locksim PRIVATE $<TARGET_OBJECTS:locksim_profiled>)
target_link_options(locksim PRIVATE -O2 -flto=auto -ffp-contract=off -w)

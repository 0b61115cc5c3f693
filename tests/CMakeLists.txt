find_package(doctest REQUIRED)

add_library(test_main STATIC support/main.cpp)
target_link_libraries(test_main PUBLIC doctest::doctest)
target_compile_features(test_main PUBLIC cxx_std_20)
target_compile_options(test_main PRIVATE -O0)
target_compile_definitions(test_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)

file(GLOB support CONFIGURE_DEPENDS support/*.cpp)
list(FILTER support EXCLUDE REGEX "/main\\.cpp$")
add_library(test_support STATIC ${support})
target_link_libraries(test_support PUBLIC locksim_analysis)
target_compile_options(test_support PRIVATE -O0)

# Each folder with *_test.cpp files is one program: protocols/raft gives test-protocols-raft.
add_custom_target(tests)
file(GLOB_RECURSE all_tests CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *_test.cpp)
foreach(source IN LISTS all_tests)
  get_filename_component(folder "${source}" DIRECTORY)
  string(REPLACE "/" "-" name "test-${folder}")
  if(NOT TARGET ${name})
    add_executable(${name})
    target_link_libraries(${name} PRIVATE test_main)
    # The simulator does the heavy work, so the tests' own code is compiled for a quick build.
    target_compile_options(${name} PRIVATE -O0)
    if(folder MATCHES "^(sim|protocols/raft|protocols/zab)$")
      target_link_libraries(${name} PRIVATE locksim_protocols)
    else()
      target_link_libraries(${name} PRIVATE test_support)
    endif()
    set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    add_dependencies(tests ${name})
    add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  endif()
  target_sources(${name} PRIVATE "${source}")
endforeach()

# The playground's simulator is tested as native code here, and in a browser by tests/playground/run.
file(GLOB playground CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/playground/*.cpp")
add_library(test_playground STATIC ${playground})
set_target_properties(test_playground PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(test_playground PRIVATE -O0)
target_link_libraries(test_playground PUBLIC locksim_analysis)
target_link_libraries(test-playground PRIVATE test_playground)

# The fuzz targets are fed their seeds here, and fuzzed by tests/fuzz/run.
file(GLOB fuzz_targets CONFIGURE_DEPENDS fuzz/targets/*.cpp)
target_sources(test-fuzz PRIVATE ${fuzz_targets})
target_link_libraries(test-fuzz PRIVATE test_playground locksim_cli locksim_importers)

include(bench/bench.cmake)

if(LOCKSIM_PLANTED)
  include(planted/planted.cmake)
  # Debian's Python modules belong to Debian's interpreter, which may not be the first on PATH.
  foreach(folder project cli conformance notebooks)
    add_test(NAME ${folder} COMMAND /usr/bin/python3 -m unittest discover -s tests/${folder} -t tests/${folder}
             WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  endforeach()
  add_test(NAME built-in-scenarios COMMAND locksim check --built-in)
  add_test(NAME soak COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/project/soak" 300)
  add_test(NAME planted COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/planted/run")
  add_test(NAME page COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/page/run")
  add_test(NAME install COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/install/run" "${PROJECT_BINARY_DIR}")
  get_property(registered DIRECTORY PROPERTY TESTS)
  set_tests_properties(${registered} PROPERTIES ENVIRONMENT
                       "LOCKSIM=$<TARGET_FILE:locksim>;LOCKSIM_PLANTED=${PROJECT_BINARY_DIR}/planted")
endif()

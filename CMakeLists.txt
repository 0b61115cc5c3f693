cmake_minimum_required(VERSION 3.22)
project(locksim VERSION 0.2.0 LANGUAGES CXX DESCRIPTION "A deterministic simulator of distributed locks")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
option(LOCKSIM_TESTS "Build the tests (needs doctest)" OFF)
option(LOCKSIM_PLANTED "With the tests, build the programs with planted bugs" ${LOCKSIM_TESTS})
include(CMakeDependentOption)
cmake_dependent_option(LOCKSIM_PROFILED "Optimise the program with a profile that the build takes" ${PROJECT_IS_TOP_LEVEL}
                       "CMAKE_CXX_COMPILER_ID STREQUAL GNU;CMAKE_BUILD_TYPE STREQUAL Release;NOT CMAKE_CROSSCOMPILING" OFF)

find_package(Boost 1.74 REQUIRED)
find_package(fmt REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(Threads REQUIRED)
include(GNUInstallDirs)
include(cmake/embed.cmake)

# Clang reports a deprecation inside libstdc++ 12's own std::stable_sort.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers
                    "$<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>"
                    # g++ takes the files of one folder for headers, and g++ 12 sees an overlap in `"a" + string`.
                    "$<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage;-Wno-restrict>"
                    # g++ would merge neighbouring fields into vectors, whose loads then wait for the stores.
                    "$<$<CXX_COMPILER_ID:GNU>:-fno-tree-slp-vectorize>"
                    "-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=")

# One library for each layer, from all the sources in its folder. Each folder below is compiled as one file,
# which takes a third of the time.
function(locksim_sources target)
  target_sources(${target} PRIVATE ${ARGN})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    get_filename_component(folder "${source}" DIRECTORY)
    get_filename_component(folder "${folder}" NAME)
    set_source_files_properties("${source}" PROPERTIES UNITY_GROUP ${folder})
  endforeach()
endfunction()

function(locksim_layer layer)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${layer}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "/(cli/(main|commands/import)|analysis/(checkers|metrics)/[a-z_]+)\\.cpp$")
  add_library(locksim_${layer} STATIC)
  add_library(locksim::${layer} ALIAS locksim_${layer})
  set_target_properties(locksim_${layer} PROPERTIES EXPORT_NAME ${layer})
  locksim_sources(locksim_${layer} ${sources})
  target_link_libraries(locksim_${layer} PUBLIC ${ARGN})
endfunction()

locksim_layer(sim fmt::fmt Boost::headers)
target_compile_features(locksim_sim PUBLIC cxx_std_20)
# A fused multiply-add rounds differently, and would change digests from one machine to the next.
target_compile_options(locksim_sim PUBLIC -ffp-contract=off)
target_include_directories(locksim_sim PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>"
                                              "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/locksim>")

locksim_layer(values locksim_sim)

locksim_layer(protocols locksim_values)
if(LOCKSIM_PLANTED)
  # A planted bug replaces one file's object at link time.
  set_target_properties(locksim_protocols PROPERTIES UNITY_BUILD OFF)
endif()

locksim_layer(scenarios locksim_protocols tomlplusplus::tomlplusplus)
file(GLOB library CONFIGURE_DEPENDS scenarios/library/*.toml)
locksim_embed(locksim_scenarios scenarios/library.hpp built_in_scenarios ${library})

locksim_layer(analysis locksim_scenarios nlohmann_json::nlohmann_json Threads::Threads)
# Of the upper layers only the checkers and meters see every record. The rest gains little from more than -O1, and
# takes far longer to compile with it.
file(GLOB checkers CONFIGURE_DEPENDS analysis/checkers/*.cpp analysis/metrics/*.cpp)
add_library(locksim_checkers OBJECT)
locksim_sources(locksim_checkers ${checkers})
target_link_libraries(locksim_checkers PRIVATE locksim_scenarios nlohmann_json::nlohmann_json)
target_sources(locksim_analysis PRIVATE $<TARGET_OBJECTS:locksim_checkers>)
target_compile_options(locksim_analysis PRIVATE $<$<CONFIG:Release>:-O1>)
include(cmake/page.cmake)
locksim_embed(locksim_analysis analysis/study/audit/battery.hpp battery_files
              "${PROJECT_SOURCE_DIR}/analysis/study/audit/battery.toml")
locksim_embed(locksim_analysis analysis/study/audit/omissions.hpp fidelity_files "${PROJECT_SOURCE_DIR}/docs/fidelity.md")
file(GLOB challenges CONFIGURE_DEPENDS challenges/*.toml)
locksim_embed(locksim_analysis analysis/challenge/library.hpp built_in_challenges ${challenges})

# Only the program links this library, so it is not installed. Before 0.8, yaml-cpp's target has no prefix.
locksim_layer(importers locksim_analysis)
target_link_libraries(locksim_importers PRIVATE "$<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>")

locksim_layer(cli locksim_analysis)
target_link_libraries(locksim_cli PRIVATE "$<BUILD_INTERFACE:CLI11::CLI11>")
target_compile_options(locksim_cli PRIVATE $<$<CONFIG:Release>:-O1>)

add_library(locksim_main OBJECT cli/main.cpp cli/commands/import.cpp)
target_link_libraries(locksim_main PUBLIC locksim_cli locksim_importers)
add_executable(locksim)
target_link_libraries(locksim PRIVATE locksim_main)
if(LOCKSIM_PROFILED)
  include(cmake/profiled.cmake)
endif()

# Unoptimised and under sanitizers, these three make a run some fifty times slower.
option(LOCKSIM_QUICK_DEBUG "Optimise the kernel, the protocols and the checkers a little in a debug build" OFF)
if(LOCKSIM_QUICK_DEBUG)
  foreach(target locksim_sim locksim_protocols locksim_checkers)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Debug>:-O1>)
  endforeach()
endif()

include(cmake/install.cmake)

if(LOCKSIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

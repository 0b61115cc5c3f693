cmake_minimum_required(VERSION 3.22)
project(locksim VERSION 0.1.0 LANGUAGES CXX DESCRIPTION "A deterministic simulator of distributed locks")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
option(LOCKSIM_TESTS "Build the tests (needs doctest)" OFF)

find_package(Boost 1.74 REQUIRED)
find_package(fmt REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Threads REQUIRED)
include(GNUInstallDirs)
include(cmake/embed.cmake)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
                    "-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=")

# One library for each layer, from all the sources in its folder.
function(locksim_layer layer)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS "${layer}/*.cpp")
  list(FILTER sources EXCLUDE REGEX "/cli/main\\.cpp$")
  add_library(locksim_${layer} STATIC ${sources})
  add_library(locksim::${layer} ALIAS locksim_${layer})
  set_target_properties(locksim_${layer} PROPERTIES EXPORT_NAME ${layer})
  target_link_libraries(locksim_${layer} PUBLIC ${ARGN})
endfunction()

locksim_layer(sim fmt::fmt Boost::headers)
target_compile_features(locksim_sim PUBLIC cxx_std_20)
# A fused multiply-add rounds differently, and would change digests from one machine to the next.
target_compile_options(locksim_sim PUBLIC -ffp-contract=off)
target_include_directories(locksim_sim PUBLIC "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>"
                                              "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/locksim>")

locksim_layer(protocols locksim_sim)

locksim_layer(scenarios locksim_protocols tomlplusplus::tomlplusplus)
file(GLOB library CONFIGURE_DEPENDS scenarios/library/*.toml)
locksim_embed(locksim_scenarios scenarios/library.hpp built_in_scenarios ${library})

locksim_layer(analysis locksim_scenarios nlohmann_json::nlohmann_json Threads::Threads)
include(cmake/page.cmake OPTIONAL)

locksim_layer(cli locksim_analysis)
target_link_libraries(locksim_cli PRIVATE "$<BUILD_INTERFACE:CLI11::CLI11>")

add_executable(locksim cli/main.cpp)
target_link_libraries(locksim PRIVATE locksim_cli)

include(cmake/install.cmake OPTIONAL)

if(LOCKSIM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

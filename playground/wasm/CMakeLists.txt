# The simulator as WebAssembly: only the folders that the playground needs. playground/build runs this.
cmake_minimum_required(VERSION 3.22)
project(locksim_playground LANGUAGES CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
get_filename_component(root ../.. ABSOLUTE)
include("${root}/cmake/embed.cmake")

# The host's whole include folder would bring its C library along, so each library's headers are linked singly.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/include")
foreach(header boost/version.hpp fmt/core.h toml++/toml.h nlohmann/json.hpp)
  get_filename_component(library "${header}" DIRECTORY)
  find_path(${library}_parent "${header}" PATHS /usr/include /usr/local/include /opt/homebrew/include
            NO_CMAKE_FIND_ROOT_PATH REQUIRED)
  file(CREATE_LINK "${${library}_parent}/${library}" "${PROJECT_BINARY_DIR}/include/${library}" SYMBOLIC)
endforeach()
include_directories("${root}")
include_directories(SYSTEM "${PROJECT_BINARY_DIR}/include")
add_compile_definitions(BOOST_NO_CXX98_FUNCTION_BASE)
add_compile_options(-std=c++20 -ffp-contract=off -fwasm-exceptions "-fmacro-prefix-map=${root}/=")

add_executable(simulator entry.cpp fmt.cpp)
target_compile_options(simulator PRIVATE -O2)

# Compiles each folder as one file. Of a template's copies the linker keeps the first, so the best go first.
function(compile level)
  foreach(folder IN LISTS ARGN)
    file(GLOB sources CONFIGURE_DEPENDS "${root}/${folder}/*.cpp")
    if(sources)
      string(REPLACE "/" "_" name "${folder}")
      add_library(${name} OBJECT ${sources})
      set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
      target_compile_options(${name} PRIVATE ${level})
      target_sources(simulator PRIVATE $<TARGET_OBJECTS:${name}>)
    endif()
  endforeach()
endfunction()

file(GLOB_RECURSE protocols LIST_DIRECTORIES true CONFIGURE_DEPENDS RELATIVE "${root}" "${root}/protocols/*")
compile(-O2 sim protocols ${protocols} scenarios/run analysis/checkers analysis/metrics analysis/report/page
        analysis/story playground)
# Nothing is left unoptimised, as the C++ library would then call that folder's copies of its own functions.
compile(-O1 analysis/report values scenarios/format scenarios scenarios/planning analysis analysis/challenge
        analysis/expect analysis/debug/explain analysis/debug/explain/stall analysis/debug/diagnosis
        analysis/debug/shrink analysis/debug/hunt)

file(GLOB library CONFIGURE_DEPENDS "${root}/scenarios/library/*.toml")
locksim_embed(simulator scenarios/library.hpp built_in_scenarios ${library})
file(GLOB challenges CONFIGURE_DEPENDS "${root}/challenges/*.toml")
locksim_embed(simulator analysis/challenge/library.hpp built_in_challenges ${challenges})

# Above -O1 the link runs Binaryen's optimiser, which takes longer than any folder.
target_link_options(simulator PRIVATE -O1 -fwasm-exceptions --no-entry -sMODULARIZE -sEXPORT_NAME=loadSimulator
                    -sENVIRONMENT=worker -sFILESYSTEM=0 -sEXPORTED_RUNTIME_METHODS=ccall -sSTACK_SIZE=8MB
                    -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=1GB)

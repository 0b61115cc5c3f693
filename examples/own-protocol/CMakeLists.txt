# A project of its own: copy this folder anywhere, and build it against an installed locksim.
cmake_minimum_required(VERSION 3.22)
project(own_protocol LANGUAGES CXX)

find_package(locksim 0.2 REQUIRED)

add_library(lockd STATIC lockd.cpp)
target_link_libraries(lockd PUBLIC locksim::protocols)

# The whole command line, with one more protocol.
add_executable(locksim-lockd main.cpp)
target_link_libraries(locksim-lockd PRIVATE lockd locksim::cli)

# The library alone, from a program's own code.
add_executable(survey survey.cpp)
target_link_libraries(survey PRIVATE lockd locksim::analysis)

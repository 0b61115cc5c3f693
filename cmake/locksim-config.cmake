# What find_package(locksim) reads. It defines locksim::sim, ::values, ::protocols, ::scenarios, ::analysis
# and ::cli.
include(CMakeFindDependencyMacro)
find_dependency(Boost 1.74)
find_dependency(fmt)
find_dependency(tomlplusplus)
find_dependency(nlohmann_json)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/locksim-targets.cmake")

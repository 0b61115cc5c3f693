add_executable(phold EXCLUDE_FROM_ALL "${CMAKE_CURRENT_LIST_DIR}/phold.cpp")
target_link_libraries(phold PRIVATE locksim_sim)
set_target_properties(phold PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")

set_source_files_properties(cli/help.cpp PROPERTIES COMPILE_DEFINITIONS "LOCKSIM_VERSION=\"${PROJECT_VERSION}\"")

# `cmake --install`, `cpack` and `find_package(locksim)`.

include(CMakePackageConfigHelpers)

set_source_files_properties(cli/help.cpp PROPERTIES COMPILE_DEFINITIONS "LOCKSIM_VERSION=\"${PROJECT_VERSION}\"")

install(TARGETS locksim COMPONENT program)
install(FILES README.md CHANGELOG.md TYPE DOC COMPONENT program OPTIONAL)
install(FILES LICENSE TYPE DOC RENAME copyright COMPONENT program OPTIONAL)
install(DIRECTORY docs TYPE DOC COMPONENT program)
# `./dev playground` puts it there.
install(FILES "${PROJECT_BINARY_DIR}/playground.html" DESTINATION share/locksim COMPONENT program OPTIONAL)

# The program prints its own man page and completions, so a cross-compiled one goes without.
if(NOT CMAKE_CROSSCOMPILING)
  function(locksim_install_printed name destination)
    set(path "${PROJECT_BINARY_DIR}/printed/${name}")
    file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/printed")
    add_custom_command(TARGET locksim POST_BUILD COMMAND locksim ${ARGN} > "${path}" VERBATIM)
    install(FILES "${path}" DESTINATION "${destination}" COMPONENT program)
  endfunction()
  locksim_install_printed(locksim.1 "${CMAKE_INSTALL_MANDIR}/man1" --man)
  locksim_install_printed(locksim "${CMAKE_INSTALL_DATADIR}/bash-completion/completions" --completion bash)
  locksim_install_printed(_locksim "${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions" --completion zsh)
  locksim_install_printed(locksim.fish "${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d" --completion fish)
endif()

set(layers sim values protocols scenarios analysis cli)
list(TRANSFORM layers PREPEND locksim_ OUTPUT_VARIABLE libraries)
set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/locksim")
install(TARGETS ${libraries} EXPORT locksim COMPONENT library)
include("${CMAKE_CURRENT_LIST_DIR}/headers.cmake")
install(EXPORT locksim NAMESPACE locksim:: FILE locksim-targets.cmake DESTINATION "${package_folder}"
        COMPONENT library)
write_basic_package_version_file(locksim-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/locksim-config.cmake "${PROJECT_BINARY_DIR}/locksim-config-version.cmake"
        DESTINATION "${package_folder}" COMPONENT library)

# A project that pulls locksim in with FetchContent packages itself.
if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "locksim")
  set(CPACK_PACKAGE_DESCRIPTION "Plays faults against locks on Redis, ZooKeeper, etcd, Kubernetes and PostgreSQL, and explains what breaks.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  # Only a program that embeds locksim needs these.
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libboost-dev, libfmt-dev, libtomlplusplus-dev, nlohmann-json3-dev")
  include(CPack)
endif()

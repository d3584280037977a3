# What `cmake --install`, CPack and a wheel contain.

# OpenBLAS is linked in, and its licence wants its notice to go with every copy.
find_file(MARGENT_OPENBLAS_NOTICE copyright PATHS /usr/share/doc/libopenblas-serial-dev NO_DEFAULT_PATH)
function(install_openblas_notice)
  if(MARGENT_OPENBLAS_NOTICE)
    file(REAL_PATH ${MARGENT_OPENBLAS_NOTICE} notice)
    install(FILES ${notice} RENAME OpenBLAS-copyright ${ARGN})
  else()
    message(WARNING "To pass this build on, set MARGENT_OPENBLAS_NOTICE to OpenBLAS's licence file.")
  endif()
endfunction()

if(SKBUILD)
  install_openblas_notice(DESTINATION margent)
  install(TARGETS margent LIBRARY DESTINATION margent)
  install(TARGETS margent_command RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
  return()
endif()

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set_target_properties(margent PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
install(TARGETS margent EXPORT margent INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS margent_command)
install(DIRECTORY include/margent TYPE INCLUDE)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install_openblas_notice(TYPE DOC)
install(DIRECTORY docs examples TYPE DOC)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/margent)
install(EXPORT margent NAMESPACE margent:: FILE margentConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(margentConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/margentConfigVersion.cmake DESTINATION ${package_folder})

# The pkg-config file finds the headers from its own place, so the prefix may be chosen at install time.
file(RELATIVE_PATH headers_from_pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/margent.pc.in margent.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/margent.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# Made with the command, so that a build of that target and the library is enough to install.
add_custom_command(TARGET margent_command POST_BUILD BYPRODUCTS margent.1 margent.bash
                   COMMAND margent_command --man-page > margent.1
                   COMMAND margent_command --bash-completion > margent.bash)
install(FILES ${PROJECT_BINARY_DIR}/margent.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/margent.bash RENAME margent
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The margent maintainers")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)

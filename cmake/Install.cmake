# What `cmake --install`, CPack and a wheel contain.

# Other libraries are linked into the command or carried in the wheel, and their notices go with every copy.
# A Debian package's notice points to the common licences that it uses.
set(notices ${PROJECT_BINARY_DIR}/licenses)
file(MAKE_DIRECTORY ${notices}/common)
foreach(name openblas-serial gsl glpk suitesparse gmp ltdl csv utf8proc yajl zlib1g)
  find_file(MARGENT_NOTICE_${name} NAMES lib${name}-dev/copyright ${name}-dev/copyright
            PATHS /usr/share/doc NO_DEFAULT_PATH)
  if(NOT MARGENT_NOTICE_${name})
    message(WARNING "To pass this build on, set MARGENT_NOTICE_${name} to that library's licence file.")
    continue()
  endif()
  configure_file(${MARGENT_NOTICE_${name}} ${notices}/${name} COPYONLY)
  file(READ ${MARGENT_NOTICE_${name}} notice)
  string(REGEX MATCHALL "/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]" texts "${notice}")
  foreach(text ${texts})
    configure_file(${text} ${notices}/common COPYONLY)
  endforeach()
endforeach()

if(SKBUILD)
  install(DIRECTORY ${notices} DESTINATION ${SKBUILD_METADATA_DIR})
  install(TARGETS margent LIBRARY DESTINATION margent)
  install(TARGETS margent_command RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
  return()
endif()

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set_target_properties(margent PROPERTIES SOVERSION 1) # raise it when a public struct changes after a release
install(TARGETS margent EXPORT margent INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS margent_command)
install(DIRECTORY include/margent TYPE INCLUDE)
install(FILES README.md CHANGELOG.md LICENSE TYPE DOC)
install(DIRECTORY docs examples ${notices} TYPE DOC)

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

# A host program with libraries of its own, which loads margent only while it runs.
add_executable(host_guest guest.c)
target_include_directories(host_guest PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_definitions(host_guest PRIVATE LIBRARY="$<TARGET_FILE:margent>"
                           LOCALES="${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(host_guest PRIVATE -Wl,--no-as-needed gslcblas gsl glpk jansson m
                      ${MARGENT_LIB_cmocka} ${CMAKE_DL_LIBS})
set_target_properties(host_guest PROPERTIES ENABLE_EXPORTS ON)
add_test(NAME host_guest COMMAND host_guest WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

# Turkish has a decimal comma, and an I whose small letter is not i.
add_custom_command(OUTPUT comma/LC_NUMERIC COMMAND localedef -i tr_TR -f ISO-8859-9 ./comma)
add_custom_target(host_locale DEPENDS comma/LC_NUMERIC)
add_dependencies(host_guest margent host_locale)

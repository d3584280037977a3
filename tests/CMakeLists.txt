find_library(MARGENT_LIB_cmocka cmocka REQUIRED)

add_library(margent_static STATIC)
target_link_libraries(margent_static PUBLIC margent_objects)

file(GLOB common_sources CONFIGURE_DEPENDS common/*.c)
add_library(test_common STATIC ${common_sources})
target_include_directories(test_common PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(test_common PUBLIC margent_static ${MARGENT_LIB_cmocka})

# tests/AREA/test_NAME.c is the program and the test AREA_NAME.
file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.c)
foreach(source ${test_sources})
  string(REGEX REPLACE "/test_(.*)\\.c$" "_\\1" name ${source})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test_common)
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

# Examples see only the public headers and the shared library.
file(GLOB example_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/examples/c/*.c)
foreach(source ${example_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(example_${name} ${source})
  target_link_libraries(example_${name} PRIVATE margent ${MARGENT_LIB_gsl} m)
  add_test(NAME example_${name} COMMAND example_${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
endforeach()

file(GLOB benchmark_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/scripts/bench/*.c)
foreach(source ${benchmark_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(bench_${name} ${source})
  target_link_libraries(bench_${name} PRIVATE test_common)
endforeach()

add_subdirectory(fuzz)
add_subdirectory(host)

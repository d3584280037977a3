cmake_minimum_required(VERSION 3.22)
project(margent VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Check, repair and fit marginal tables, with proofs")

option(MARGENT_TESTS "Build the tests, examples and benchmarks" OFF)
option(MARGENT_WERROR "Treat compiler warnings as errors" OFF)
option(MARGENT_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                    -Wvla -fno-semantic-interposition -fno-math-errno)
# Only the kernels may fuse a product with a sum; src/base/sum.h needs each rounded. That is GCC's way in ISO C.
add_compile_options($<$<C_COMPILER_ID:Clang>:-ffp-contract=off>)
set_source_files_properties(src/base/kernel/tuned.c PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
if(MARGENT_WERROR)
  add_compile_options(-Werror)
endif()
if(MARGENT_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g)
  add_link_options(-fsanitize=address,undefined)
endif()
add_link_options(LINKER:--as-needed)

include(cmake/Dependencies.cmake)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
list(FILTER library_sources EXCLUDE REGEX "/src/cli/[^/]*$")
add_library(margent_objects OBJECT ${library_sources})
target_include_directories(margent_objects PUBLIC include PRIVATE src)
target_compile_definitions(margent_objects PRIVATE MARGENT_VERSION_TEXT="${PROJECT_VERSION}")
target_link_libraries(margent_objects PUBLIC margent_dependencies)
# src/base/budget.c counts what the library allocates.
set(counted --wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free)
target_link_options(margent_objects INTERFACE LINKER:${counted},--undefined=__wrap_malloc)

add_library(margent SHARED)
target_link_libraries(margent PRIVATE margent_objects)
target_include_directories(margent INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_options(margent PRIVATE LINKER:--no-undefined
                    LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
# To Ninja, the target `margent` is the command's file.
add_custom_target(margent_library)
add_dependencies(margent_library margent)

# The command links the library's code in, so that it starts faster and can be copied alone. Our own code is
# linked first and apart, since only its allocations may be counted and refused.
file(GLOB command_sources CONFIGURE_DEPENDS src/cli/*.c)
add_library(command_objects OBJECT ${command_sources})
target_include_directories(command_objects PRIVATE include)
set(own_code $<TARGET_OBJECTS:command_objects> $<TARGET_OBJECTS:margent_objects>)
add_custom_command(OUTPUT command.o DEPENDS command_objects margent_objects ${own_code} COMMAND_EXPAND_LISTS
                   COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -Wl,${counted} -o command.o ${own_code})
add_executable(margent_command command.o)
target_link_libraries(margent_command PRIVATE margent_archives)
set_target_properties(margent_command PROPERTIES OUTPUT_NAME margent LINKER_LANGUAGE C)

include(cmake/Install.cmake)

if(MARGENT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

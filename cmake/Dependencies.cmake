# What margent links to: margent_dependencies for the library, and margent_archives for the command.

find_package(Threads REQUIRED)

# margent has its own hidden copy of OpenBLAS's serial build, so that it neither sees nor changes a host's BLAS.
# src/base/blas_buffers.c makes that build safe in threads.
find_library(MARGENT_SERIAL_OPENBLAS libopenblas.a PATH_SUFFIXES openblas-serial REQUIRED)
add_library(margent_blas INTERFACE)
target_link_libraries(margent_blas INTERFACE ${MARGENT_SERIAL_OPENBLAS} Threads::Threads m)
target_link_options(margent_blas INTERFACE
                    LINKER:--exclude-libs=libopenblas.a,--wrap=blas_memory_alloc,--wrap=blas_memory_free
                    LINKER:--undefined=__wrap_blas_memory_alloc)

add_library(margent_dependencies INTERFACE)
target_compile_options(margent_dependencies INTERFACE -fopenmp-simd)
target_link_libraries(margent_dependencies INTERFACE margent_blas)
foreach(name gsl glpk amd csv utf8proc yajl z)
  find_library(MARGENT_LIB_${name} ${name} REQUIRED)
  target_link_libraries(margent_dependencies INTERFACE ${MARGENT_LIB_${name}})
endforeach()

# Loading a dozen shared libraries takes longer than solving a small problem, so the command takes their
# archives where the system has them. Each stands before those that it needs.
add_library(margent_archives INTERFACE)
foreach(name gsl glpk amd colamd suitesparseconfig gmp ltdl csv utf8proc yajl z)
  find_library(MARGENT_ARCHIVE_${name} NAMES lib${name}.a lib${name}_s.a ${name} REQUIRED)
  target_link_libraries(margent_archives INTERFACE ${MARGENT_ARCHIVE_${name}})
endforeach()
target_link_libraries(margent_archives INTERFACE margent_blas)

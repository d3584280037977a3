# Collects everything that libmargent links to in the target margent_dependencies.

find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

# margent has its own hidden copy of OpenBLAS's serial build, so that it neither sees nor changes a host's BLAS.
# src/base/blas_buffers.c makes that build safe in threads.
find_library(MARGENT_SERIAL_OPENBLAS libopenblas.a PATH_SUFFIXES openblas-serial REQUIRED)

add_library(margent_dependencies INTERFACE)
target_compile_options(margent_dependencies INTERFACE -fopenmp-simd)
target_link_libraries(margent_dependencies INTERFACE ${MARGENT_SERIAL_OPENBLAS})
target_link_options(margent_dependencies INTERFACE
                    LINKER:--exclude-libs=libopenblas.a,--wrap=blas_memory_alloc,--wrap=blas_memory_free
                    LINKER:--undefined=__wrap_blas_memory_alloc)
foreach(name gsl glpk amd csv utf8proc yajl)
  find_library(MARGENT_LIB_${name} ${name} REQUIRED)
  target_link_libraries(margent_dependencies INTERFACE ${MARGENT_LIB_${name}})
endforeach()
target_link_libraries(margent_dependencies INTERFACE ZLIB::ZLIB Threads::Threads m)

# These need the kernel to trap system calls.
if(CMAKE_CROSSCOMPILING OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  return()
endif()
tidypool_test(kernel_test LIBRARIES tidypool::check GTest::gmock SOURCES
  calls_test.cpp children_test.cpp signals_test.cpp sockets_test.cpp)
target_compile_options(kernel_test PRIVATE -O0 -g1)

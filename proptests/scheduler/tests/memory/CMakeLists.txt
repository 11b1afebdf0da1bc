add_library(rc11 STATIC rc11.cpp)
target_include_directories(rc11 PUBLIC ${PROJECT_SOURCE_DIR})

tidypool_test(instrumented_test LIBRARIES tidypool::check rc11 GTest::gmock SOURCES
  instrumented_test.cpp litmus_test.cpp)
tidypool_instrument(instrumented_test)

add_library(optimised STATIC optimised.cpp)
target_include_directories(optimised PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(optimised PRIVATE -O2)
set_target_properties(optimised PROPERTIES CXX_STANDARD 17)
tidypool_instrument(optimised MEMORY)

tidypool_test(memory_test LIBRARIES tidypool::check tidypool::tidypool optimised GTest::gmock SOURCES
  annotations_test.cpp libc_test.cpp library_test.cpp races_test.cpp shapes_test.cpp structures_test.cpp)
tidypool_instrument(memory_test MEMORY)
target_compile_options(memory_test PRIVATE -g1)
if(TARGET tidypool_asio)
  target_sources(memory_test PRIVATE asio_test.cpp)
  target_link_libraries(memory_test PRIVATE tidypool_asio)
endif()

add_library(rc11 STATIC rc11.cpp)
target_include_directories(rc11 PUBLIC ${PROJECT_SOURCE_DIR})

tidypool_test(instrumented_test LIBRARIES tidypool::check rc11 GTest::gmock SOURCES
  instrumented_test.cpp litmus_test.cpp)
tidypool_instrument(instrumented_test)

tidypool_test(memory_test LIBRARIES tidypool::check tidypool::tidypool GTest::gmock SOURCES
  library_test.cpp races_test.cpp shapes_test.cpp structures_test.cpp)
tidypool_instrument(memory_test MEMORY)
target_compile_options(memory_test PRIVATE -g1)
if(TARGET tidypool_asio)
  target_sources(memory_test PRIVATE asio_test.cpp)
  target_link_libraries(memory_test PRIVATE tidypool_asio)
endif()

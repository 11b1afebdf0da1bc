tidypool_test(scheduler_test LIBRARIES tidypool::check tidypool::tidypool GTest::gmock SOURCES
  exhaustive_test.cpp manual_test.cpp pool_test.cpp primitives_test.cpp report_test.cpp
  search_test.cpp threads_test.cpp)

if(TIDYPOOL_SANITIZER)
  target_sources(scheduler_test PRIVATE sanitizer_test.cpp)
  target_compile_definitions(scheduler_test PRIVATE TIDYPOOL_SANITIZER_${TIDYPOOL_SANITIZER})
else()
  tidypool_test(instrumented_test LIBRARIES tidypool::check GTest::gmock SOURCES
    instrumented_test.cpp)
  tidypool_instrument(instrumented_test)
endif()

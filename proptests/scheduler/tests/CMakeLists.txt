tidypool_test(scheduler_test LIBRARIES tidypool::check tidypool::tidypool GTest::gmock SOURCES
  primitives_test.cpp)

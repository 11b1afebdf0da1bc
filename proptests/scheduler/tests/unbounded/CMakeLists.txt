tidypool_test(unbounded_test LIBRARIES tidypool::check GTest::gmock SOURCES
  counts_test.cpp deep_test.cpp outcomes_test.cpp random_program.cpp)
tidypool_instrument(unbounded_test)

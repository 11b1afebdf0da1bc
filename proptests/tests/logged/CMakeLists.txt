tidypool_test(logged_races_test SOURCES logged_races_test.cpp ../faults/tests/heap.cpp
  LIBRARIES tidypool::check tidypool::tidypool tidypool_histories)

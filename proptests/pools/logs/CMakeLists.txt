add_library(tidypool_histories STATIC page/layout.cpp page/page.cpp read.cpp slice.cpp)
target_link_libraries(tidypool_histories PUBLIC tidypool_harness tidypool_jsonl)
set_target_properties(tidypool_histories PROPERTIES POSITION_INDEPENDENT_CODE ON)

tidypool_test(history_test
  SOURCES tests/logged_pool_test.cpp tests/promises_test.cpp tests/simulation_test.cpp
    tests/slice_test.cpp tests/strict_test.cpp tests/real_pool_test.cpp
  LIBRARIES tidypool_histories tidypool_pool_run GTest::gmock)

if(TIDYPOOL_BENCH)
  add_executable(history_bench history_bench.cpp)
  target_link_libraries(history_bench PRIVATE tidypool_histories)
endif()

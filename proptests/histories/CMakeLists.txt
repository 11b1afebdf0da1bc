add_library(tidypool_histories STATIC page/layout.cpp page/page.cpp read.cpp)
target_link_libraries(tidypool_histories PUBLIC tidypool_harness tidypool_report tidypool_jsonl)
set_target_properties(tidypool_histories PROPERTIES POSITION_INDEPENDENT_CODE ON)

tidypool_test(history_test
  SOURCES tests/promises_test.cpp tests/simulation_test.cpp tests/strict_test.cpp
    ../run/tests/real_pool_test.cpp
  LIBRARIES tidypool_histories tidypool_model tidypool_pool_run)

if(TIDYPOOL_BENCH)
  add_executable(history_bench history_bench.cpp)
  target_link_libraries(history_bench PRIVATE tidypool_histories)
endif()

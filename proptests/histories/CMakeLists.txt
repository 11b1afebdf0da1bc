# An object library, so that the installed tidypool_check can hold it and need nothing else. It
# uses the model's headers alone, and whoever links it also links tidypool_report.
add_library(tidypool_judge OBJECT digest.cpp history.cpp judge.cpp promises.cpp write.cpp
  strict/calls.cpp strict/moves.cpp strict/search.cpp strict/traced_pool.cpp strict/walk.cpp)
target_link_libraries(tidypool_judge PUBLIC tidypool_report)

add_library(tidypool_histories STATIC page/layout.cpp page/page.cpp read.cpp)
target_link_libraries(tidypool_histories PUBLIC tidypool_judge tidypool_report tidypool_jsonl)

add_library(tidypool_recorder STATIC recorder.cpp)
target_link_libraries(tidypool_recorder PUBLIC tidypool::tidypool tidypool_judge tidypool_report)

set_target_properties(tidypool_judge tidypool_histories tidypool_recorder
  PROPERTIES POSITION_INDEPENDENT_CODE ON)

tidypool_test(history_test
  SOURCES tests/promises_test.cpp tests/real_pool_test.cpp tests/simulation_test.cpp
    tests/strict_test.cpp
  LIBRARIES tidypool_histories tidypool_model tidypool_recorder)

if(TIDYPOOL_BENCH)
  add_executable(history_bench history_bench.cpp)
  target_link_libraries(history_bench PRIVATE tidypool_histories)
endif()

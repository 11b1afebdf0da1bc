add_library(tidypool_suites STATIC attempt.cpp ctest.cpp dealer.cpp frameworks.cpp launch.cpp
  plain_run.cpp search.cpp selection.cpp summary.cpp)
target_compile_definitions(tidypool_suites PRIVATE
  TIDYPOOL_RUN_LIBRARY="$<TARGET_PROPERTY:tidypool_run,PATH_FROM_COMMAND>")
target_compile_options(tidypool_suites PRIVATE -O1)
target_link_libraries(tidypool_suites PUBLIC tidypool_lockstep tidypool_check)

tidypool_test(dealer_test SOURCES dealer.cpp tests/dealer_test.cpp)

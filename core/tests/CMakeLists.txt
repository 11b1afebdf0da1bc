tidypool_test(core_test
  SOURCES admission_test.cpp future_test.cpp hooks_test.cpp interrupt_test.cpp queue_test.cpp
          shutdown_test.cpp sizing_test.cpp task_test.cpp
  LIBRARIES tidypool GTest::gmock)

tidypool_test(core_test
  SOURCES admission_test.cpp future_test.cpp hooks_test.cpp interrupt_test.cpp queue_test.cpp
          shutdown_test.cpp sizing_test.cpp task_test.cpp
  LIBRARIES tidypool GTest::gmock)

tidypool_test(layers_test
  SOURCES coroutine_test.cpp priority_test.cpp task_group_test.cpp timer_test.cpp
  LIBRARIES tidypool GTest::gmock)
if(TARGET tidypool_asio)
  target_sources(layers_test PRIVATE asio_test.cpp)
  target_link_libraries(layers_test PRIVATE tidypool_asio)
endif()

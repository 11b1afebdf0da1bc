tidypool_test(scheduler_test LIBRARIES tidypool::check tidypool::tidypool GTest::gmock SOURCES
  exhaustive_test.cpp glibc_test.cpp hang_test.cpp heap_test.cpp lifetimes_test.cpp manual_test.cpp names_test.cpp
  pool_test.cpp primitives_test.cpp report_test.cpp search_test.cpp state_test.cpp steps_test.cpp
  threads_test.cpp)
target_compile_options(scheduler_test PRIVATE -g1)  # Its reports have lines.

if(TIDYPOOL_SANITIZER)
  target_sources(scheduler_test PRIVATE sanitizer_test.cpp)
  target_compile_definitions(scheduler_test PRIVATE TIDYPOOL_SANITIZER_${TIDYPOOL_SANITIZER})
else()
  target_sources(scheduler_test PRIVATE tripwire_test.cpp)
  tidypool_test(own_new_test SOURCES own_new_test.cpp LIBRARIES tidypool::check GTest::gmock)
  add_subdirectory(kernel)
  add_subdirectory(memory)
  add_subdirectory(places)
  add_subdirectory(unbounded)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64 AND NOT CMAKE_TOOLCHAIN_FILE)
    add_subdirectory(patching)
  endif()

  find_library(UV_LIBRARY uv)
  if(TARGET tidypool_asio AND UV_LIBRARY)
    tidypool_test(event_loops_test SOURCES event_loops_test.cpp
      LIBRARIES tidypool::check tidypool::tidypool tidypool_asio GTest::gmock ${UV_LIBRARY})
  elseif(NOT CMAKE_TOOLCHAIN_FILE)
    tidypool_leave_out("event loops" "libasio-dev and libuv1-dev")
  endif()
endif()

# A user's project. .ci/package builds it outside the checkout.
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

if(TIDYPOOL_CHECKOUT)
  include(FetchContent)
  FetchContent_Declare(tidypool SOURCE_DIR ${TIDYPOOL_CHECKOUT})
  FetchContent_MakeAvailable(tidypool)
  if(TARGET tidypool_command OR TARGET core_test OR CMAKE_BUILD_TYPE OR DEFINED BUILD_TESTING)
    message(FATAL_ERROR "tidypool brought more than its libraries")
  endif()
else()
  find_package(tidypool 0.1 REQUIRED)
endif()

add_executable(checked EXCLUDE_FROM_ALL checked.cpp)
target_link_libraries(checked tidypool::check tidypool::tidypool)
tidypool_instrument(checked)

add_executable(watched EXCLUDE_FROM_ALL watched.cpp)
tidypool_instrument(watched MEMORY)  # Before the checker is linked, which is the harder order.
target_link_libraries(watched PRIVATE tidypool::check)

add_executable(hello hello.cpp)
target_link_libraries(hello PRIVATE tidypool::tidypool)

if(TARGET tidypool::command)
  enable_testing()
  tidypool_add_test(NAME hello_under_run TARGET hello OPTIONS --schedules 100)
endif()

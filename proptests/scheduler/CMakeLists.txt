# One object file, so that a program which links any of it gets every hook. ThreadSanitizer must not
# see it: see runtime/sanitizer.hpp.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS process/*.cpp report/*.cpp runtime/*.cpp search/*.cpp)
add_library(tidypool_scheduler OBJECT ${sources})
set_target_properties(tidypool_scheduler PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(tidypool_scheduler PRIVATE -fno-sanitize=thread -fno-lto)
target_include_directories(tidypool_scheduler PRIVATE include)
target_link_libraries(tidypool_scheduler PRIVATE tidypool_report)

# What tidypool_instrument links.
add_library(tidypool_atomics STATIC atomics.cpp)
target_compile_options(tidypool_atomics PRIVATE -fno-sanitize=all -fno-lto)
target_include_directories(tidypool_atomics PRIVATE ${PROJECT_SOURCE_DIR})
include(instrument.cmake)

set_target_properties(tidypool_scheduler tidypool_atomics PROPERTIES POSITION_INDEPENDENT_CODE ON)
add_library(tidypool::atomics ALIAS tidypool_atomics)
set_target_properties(tidypool_atomics PROPERTIES EXPORT_NAME atomics)
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES instrument.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/tidypool)

if(TIDYPOOL_TESTS)
  add_subdirectory(tests)
endif()
if(TIDYPOOL_BENCH)
  add_executable(scheduler_bench bench/main.cpp)
  target_include_directories(scheduler_bench PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(scheduler_bench PRIVATE tidypool::check tidypool::tidypool)
endif()

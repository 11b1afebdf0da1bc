# One object file, so that a program which links any of it gets every hook. ThreadSanitizer must not
# see it: see runtime/sanitizer.hpp.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS process/*.cpp report/*.cpp runtime/*.cpp search/*.cpp)
add_library(tidypool_scheduler OBJECT ${sources})
set_target_properties(tidypool_scheduler PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(tidypool_scheduler PRIVATE
  -fno-sanitize=thread -fno-lto -fno-semantic-interposition
  -fno-tree-slp-vectorize)  # Its wide loads of what was just stored stall the processor.
target_include_directories(tidypool_scheduler PRIVATE include)
target_link_libraries(tidypool_scheduler PRIVATE tidypool_report)
set_target_properties(tidypool_scheduler PROPERTIES POSITION_INDEPENDENT_CODE ON)
install(DIRECTORY include/ TYPE INCLUDE)

add_subdirectory(instrument)
add_subdirectory(preload)
if(TIDYPOOL_TESTS)
  add_subdirectory(tests)
endif()
if(TIDYPOOL_BENCH)
  add_subdirectory(bench)
endif()

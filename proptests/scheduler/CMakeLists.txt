# One object file, so that a program which links any of it gets every hook. ThreadSanitizer must not
# see it: see runtime/sanitizer.hpp.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS process/*.cpp runtime/*.cpp search/*.cpp trace/*.cpp)
tidypool_part(tidypool_scheduler SOURCES ${sources} USES tidypool_base)
set_target_properties(tidypool_scheduler PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(tidypool_scheduler PRIVATE
  -fno-sanitize=thread -fno-lto -fno-semantic-interposition
  -fno-tree-slp-vectorize)  # Its wide loads of what was just stored stall the processor.

add_subdirectory(instrument)
add_subdirectory(preload)
if(TIDYPOOL_TESTS)
  add_subdirectory(tests)
endif()
if(TIDYPOOL_BENCH)
  add_subdirectory(bench)
endif()

# One object file, so that a program which links any of it gets every hook. ThreadSanitizer must not
# see it: see runtime/sanitizer.hpp.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS process/*.cpp runtime/*.cpp search/*.cpp trace/*.cpp)
add_library(tidypool_scheduler OBJECT ${sources})
target_link_libraries(tidypool_scheduler PUBLIC tidypool_base)
set_target_properties(tidypool_scheduler PROPERTIES
  POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(tidypool_scheduler PRIVATE
  -fno-sanitize=thread -fno-lto -fno-semantic-interposition
  -fno-tree-slp-vectorize)  # Its wide loads of what was just stored stall the processor.

# That object cannot be linked until its operator new has been renamed.
set(renamed ${CMAKE_CURRENT_BINARY_DIR}/scheduler.o)
add_custom_command(OUTPUT ${renamed} VERBATIM
  DEPENDS own_new.cmake tidypool_scheduler $<TARGET_OBJECTS:tidypool_scheduler>
  COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DOBJCOPY=${CMAKE_OBJCOPY} -DTO=${renamed}
    -DFROM=$<TARGET_OBJECTS:tidypool_scheduler> -P ${CMAKE_CURRENT_SOURCE_DIR}/own_new.cmake)
add_custom_target(tidypool_scheduler_object DEPENDS ${renamed})
function(tidypool_link_scheduler target)
  set_source_files_properties(${renamed} TARGET_DIRECTORY ${target} PROPERTIES GENERATED ON)
  target_sources(${target} PRIVATE ${renamed})
  add_dependencies(${target} tidypool_scheduler_object)
endfunction()
tidypool_link_scheduler(tidypool_check)

add_subdirectory(instrument)
add_subdirectory(preload)
if(TIDYPOOL_TESTS)
  add_subdirectory(tests)
endif()
if(TIDYPOOL_BENCH)
  add_subdirectory(bench)
endif()

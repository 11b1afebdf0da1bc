# scheduler_part(NAME FOLDER USES...): one object file, so that a program which links any hook gets
# them all. ThreadSanitizer must not see it: see runtime/sanitizer.hpp.
function(scheduler_part name folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(${name} OBJECT ${sources})
  target_link_libraries(${name} PUBLIC ${ARGN})
  set_target_properties(${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_compile_options(${name} PRIVATE -fno-sanitize=thread -fno-lto -fno-semantic-interposition
    -fno-tree-slp-vectorize)  # Its wide loads of what was just stored stall the processor.

  # It cannot be linked until its operator new has been renamed.
  set(object ${CMAKE_CURRENT_BINARY_DIR}/${folder}.o)
  add_custom_command(OUTPUT ${object} VERBATIM DEPENDS own_new.cmake ${name} $<TARGET_OBJECTS:${name}>
    COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DOBJCOPY=${CMAKE_OBJCOPY} -DTO=${object}
      -DFROM=$<TARGET_OBJECTS:${name}> -P ${CMAKE_CURRENT_SOURCE_DIR}/own_new.cmake)
  set(renamed ${renamed} ${object} PARENT_SCOPE)
endfunction()

scheduler_part(tidypool_runtime runtime tidypool_base)
include(system_call_names.cmake)
target_include_directories(tidypool_runtime PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
scheduler_part(tidypool_patching patching tidypool_runtime)
scheduler_part(tidypool_process process tidypool_patching)
scheduler_part(tidypool_strategies strategies tidypool_runtime)
scheduler_part(tidypool_trace trace tidypool_process)
scheduler_part(tidypool_scheduler search tidypool_trace tidypool_strategies)

add_custom_target(tidypool_scheduler_objects DEPENDS ${renamed})
function(tidypool_link_scheduler target)
  set_source_files_properties(${renamed} TARGET_DIRECTORY ${target} PROPERTIES GENERATED ON)
  target_sources(${target} PRIVATE ${renamed})
  add_dependencies(${target} tidypool_scheduler_objects)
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

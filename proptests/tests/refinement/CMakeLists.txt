# A sanitizer would object to the watcher, which reads the pool without its lock.
if(NOT TIDYPOOL_TESTS OR TIDYPOOL_SANITIZER)
  return()
endif()

# Compiled once for both pools, so a mutant must leave the pool's members as they are.
add_library(tidypool_refinement OBJECT
  explanations.cpp programs.cpp watcher.cpp ../faults/tests/heap.cpp)
target_include_directories(tidypool_refinement PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tidypool_refinement PUBLIC tidypool tidypool_check)
set_source_files_properties(explanations.cpp PROPERTIES COMPILE_OPTIONS -O1)
set_source_files_properties(programs.cpp PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(watcher.cpp PROPERTIES COMPILE_OPTIONS "-O1;-fno-access-control")
tidypool_test(refinement_test SOURCES refinement_test.cpp LIBRARIES tidypool_refinement)

set(patches ../mutants/pool.mutants ../faults/faults.mutants wake_ups.mutants)
set(all_patches ${CMAKE_CURRENT_BINARY_DIR}/all.mutants)
add_custom_command(OUTPUT ${all_patches} COMMAND ${CMAKE_COMMAND} -E cat ${patches} > ${all_patches}
  DEPENDS ${patches} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
tidypool_mutated_pool(tidypool_twin_mutants ${all_patches})
target_compile_options(tidypool_twin_mutants PRIVATE -O0)
tidypool_test(twins_test SOURCES twins_test.cpp
  LIBRARIES tidypool_twin_mutants tidypool_refinement tidypool_proof)

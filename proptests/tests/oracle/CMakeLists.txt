# It needs a shared ThreadSanitizer runtime that can run here, in a build that has no sanitizer.
if(NOT TIDYPOOL_TESTS OR TIDYPOOL_SANITIZER OR CMAKE_CROSSCOMPILING
    OR NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  return()
endif()

foreach(way plain sanitized memory)
  add_library(oracle_programs_${way} OBJECT
    asides.cpp conflicts.cpp generate.cpp kernel_words.cpp objects.cpp orderings.cpp program.cpp)
  target_include_directories(oracle_programs_${way} PUBLIC ${PROJECT_SOURCE_DIR})
  target_compile_options(oracle_programs_${way} PUBLIC -O1)
endforeach()
target_link_libraries(oracle_programs_plain PUBLIC atomic)
target_compile_options(oracle_programs_sanitized PUBLIC -fsanitize=thread)
target_link_options(oracle_programs_sanitized PUBLIC -fsanitize=thread)
tidypool_instrument(oracle_programs_memory MEMORY)

add_library(oracle_searching OBJECT searching.cpp)
target_link_libraries(oracle_searching PUBLIC tidypool::check)
target_include_directories(oracle_searching PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_options(oracle_searching PRIVATE -O1)

function(oracle_stage name)
  add_executable(oracle_${name} ${name}_main.cpp)
  target_link_libraries(oracle_${name} PRIVATE ${ARGN} Threads::Threads)
  add_dependencies(oracle oracle_${name})
endfunction()
add_custom_target(oracle)
oracle_stage(plain oracle_programs_plain)
oracle_stage(sanitized oracle_programs_sanitized)
oracle_stage(sanitized_search oracle_programs_sanitized oracle_searching)
oracle_stage(memory oracle_programs_memory oracle_searching)

function(oracle_test name)
  add_test(NAME oracle.${name}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/oracle ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${ARGN})
  set_tests_properties(oracle.${name} PROPERTIES LABELS oracle TIMEOUT 300)
endfunction()
oracle_test(agrees_with_real_threads 0 200)
oracle_test(catches_a_false_order_with_memory 0 12 12 none orders_all)
oracle_test(catches_a_sanitizer_that_looks_away 3 1 1 looks_away)
set_tests_properties(oracle.catches_a_false_order_with_memory PROPERTIES
  PASS_REGULAR_EXPRESSION "a race is hidden from MEMORY")
set_tests_properties(oracle.catches_a_sanitizer_that_looks_away PROPERTIES
  PASS_REGULAR_EXPRESSION "a race is hidden under the sanitizer")

# In each of these programs, the fault changes every outcome.
oracle_test(catches_a_lost_signal 141 1 999 none loses_signals)
oracle_test(catches_a_lost_offset 84 1 999 none rewinds_files)
oracle_test(catches_a_child_that_does_not_run 202 1 999 none skips_children)
set_tests_properties(oracle.catches_a_lost_signal oracle.catches_a_lost_offset
  oracle.catches_a_child_that_does_not_run PROPERTIES PASS_REGULAR_EXPRESSION "an outcome is missed")

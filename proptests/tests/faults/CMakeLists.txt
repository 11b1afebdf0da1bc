if(NOT TIDYPOOL_TESTS)
  return()
endif()

# Compiled once for both pools, so a mutant in faults.mutants may change core/src alone.
add_library(tidypool_fault_tests OBJECT
  tests/heap.cpp tests/injection_test.cpp tests/lifetime_test.cpp tests/memory_test.cpp
  tests/process_test.cpp tests/system_test.cpp tests/time_test.cpp
  tests/user_code_test.cpp tests/workers_test.cpp)
set_target_properties(tidypool_fault_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(tidypool_fault_tests PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(tidypool_fault_tests PUBLIC tidypool tidypool_check GTest::gmock)
target_compile_options(tidypool_fault_tests PRIVATE -O0)
target_compile_definitions(tidypool_fault_tests PRIVATE
  SAMPLE_SIZE=$<IF:$<BOOL:${TIDYPOOL_SANITIZER}>,100,500>)
tidypool_test(faults_test LIBRARIES tidypool_fault_tests)

# A sanitizer has nothing to add about code that is wrong on purpose.
if(TIDYPOOL_SANITIZER)
  return()
endif()

tidypool_mutated_pool(tidypool_fault_mutants faults.mutants)
add_executable(faults_mutated)
target_link_libraries(faults_mutated PRIVATE
  tidypool_fault_mutants tidypool_fault_tests GTest::gtest_main)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS faults.mutants)
file(STRINGS faults.mutants headings REGEX "^mutant ")
string(REGEX MATCHALL "[A-Za-z]+\\.[A-Za-z]+:" names "${headings}")
list(TRANSFORM names REPLACE : "")
foreach(name IN LISTS names)
  add_test(NAME Undone.${name} COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:faults_mutated>
    -DNAME=${name} -P ${CMAKE_CURRENT_SOURCE_DIR}/undone.cmake)
  set_tests_properties(Undone.${name} PROPERTIES LABELS faults_undone TIMEOUT 300)
endforeach()

if(NOT TIDYPOOL_TESTS)
  return()
endif()

# Object libraries, to be linked with the pool and again with a faulty copy of it.
add_library(tidypool_soak OBJECT soak.cpp)
add_library(tidypool_stress_tests OBJECT tests/edges_test.cpp tests/stress_test.cpp)
foreach(part tidypool_soak tidypool_stress_tests)
  target_include_directories(${part} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${part} PUBLIC tidypool_pool_run)
  target_compile_options(${part} PRIVATE -O0)  # No plain access is optimised away.
endforeach()
target_link_libraries(tidypool_stress_tests PUBLIC GTest::gtest)
target_compile_definitions(tidypool_stress_tests PRIVATE TIDYPOOL_SANITIZER_${TIDYPOOL_SANITIZER})

tidypool_test(stress_test LIBRARIES tidypool_stress_tests)

add_executable(soak)
target_link_libraries(soak PRIVATE tidypool_soak)
add_test(NAME Soak.AccountsForEveryTaskAndStaysFlat COMMAND soak 2)
set_tests_properties(Soak.AccountsForEveryTaskAndStaysFlat PROPERTIES LABELS soak TIMEOUT 300)

if(TIDYPOOL_SANITIZER STREQUAL address)
  return()
endif()

# must_fail(NAME SAYING MUTANT PROGRAM ARGUMENT...): a test that a planted fault is noticed.
function(must_fail name saying mutant program)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} "-DCOMMAND=$<TARGET_FILE:${program}>;${ARGN}"
    "-DSAYING=${saying}" -P ${CMAKE_CURRENT_SOURCE_DIR}/must_fail.cmake)
  set_tests_properties(${name} PROPERTIES
    LABELS ${program} TIMEOUT 300 ENVIRONMENT TIDYPOOL_MUTANT=${mutant})
endfunction()

add_executable(canary canary.cpp)
target_include_directories(canary PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(canary PRIVATE tidypool)
target_compile_options(canary PRIVATE -O0)
set(race "ThreadSanitizer: data race")

# The canary's test, where it has to fail.
function(canary_objects name options)
  must_fail(${name} ${race} "" canary)
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT TSAN_OPTIONS=${options} PASS_REGULAR_EXPRESSION "went unnoticed")
endfunction()

tidypool_mutated_pool(tidypool_stress_mutants stress.mutants)
add_executable(stress_mutated)
target_link_libraries(stress_mutated PRIVATE
  tidypool_stress_mutants tidypool_stress_tests GTest::gtest_main)

if(TIDYPOOL_SANITIZER STREQUAL thread)
  must_fail(Canary.ThreadSanitizerIsWatching ${race} "" canary)
  file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/suppressions "race:tidypool\n")
  canary_objects(Canary.ObjectsToASuppression
    "suppressions='${CMAKE_CURRENT_BINARY_DIR}/suppressions'")
  canary_objects(Canary.ObjectsToReportsTurnedOff report_bugs=0)
  canary_objects(Canary.ObjectsToAnExitCodeOfZero exitcode=0)

  must_fail(Planted.EdgesFindARelaxedFuture ${race} relaxed_ready stress_mutated
    --gtest_filter=Edge.*Poll*)
  must_fail(Planted.StormFindsARelaxedFuture ${race} relaxed_ready stress_mutated
    --gtest_filter=Stress.EveryTask*)
  foreach(mutant take_peeks_at_tail submit_peeks_at_head)
    must_fail(Planted.FloodFinds.${mutant} ${race} ${mutant} stress_mutated
      --gtest_filter=Stress.AFlood*)
  endforeach()
else()
  canary_objects(Canary.ObjectsToABuildWithNoSanitizer "")
  must_fail(Planted.CheckerFindsALostTask no_task_lost loses_a_task stress_mutated
    --gtest_filter=Stress.EveryHistory* --gtest_repeat=20 --gtest_break_on_failure)

  # Each stops at its fault, long before the time is up.
  add_executable(soak_mutated)
  target_link_libraries(soak_mutated PRIVATE tidypool_stress_mutants tidypool_soak)
  must_fail(Planted.SoakFindsALostTask no_task_lost loses_a_task soak_mutated 200)
  must_fail(Planted.SoakFindsMemoryGrowing "KiB grew" never_joins soak_mutated 200)
  must_fail(Planted.SoakFindsThreadsStaying "thread count grew" never_expires soak_mutated 200)
endif()

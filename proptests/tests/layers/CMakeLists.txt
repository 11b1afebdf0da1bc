if(NOT TIDYPOOL_TESTS)
  return()
endif()

# Compiled once for both copies of the layers, so a mutant may change no header.
add_library(tidypool_layer_races OBJECT
  coroutine_test.cpp pool_test.cpp priority_test.cpp task_group_test.cpp timer_test.cpp)
set_target_properties(tidypool_layer_races PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_include_directories(tidypool_layer_races PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(tidypool_layer_races PUBLIC tidypool tidypool_check GTest::gmock)
target_compile_options(tidypool_layer_races PRIVATE -O0)
target_compile_definitions(tidypool_layer_races PRIVATE
  SAMPLE_SIZE=$<IF:$<BOOL:${TIDYPOOL_SANITIZER}>,300,10000>)
set(suites CoroutineRace PoolRace PriorityRace TaskGroupRace TimerRace)
if(TARGET tidypool_asio)
  target_sources(tidypool_layer_races PRIVATE asio_test.cpp)
  target_link_libraries(tidypool_layer_races PRIVATE tidypool_asio)
  list(APPEND suites AsioRace)
endif()
tidypool_test(layer_races_test LIBRARIES tidypool_layer_races)
if(TIDYPOOL_SANITIZER)
  return()
endif()

tidypool_mutated_pool(tidypool_layer_mutants layers.mutants layers)
target_compile_options(tidypool_layer_mutants PRIVATE -O0)
add_executable(layer_races_mutated)
target_link_libraries(layer_races_mutated PRIVATE
  tidypool_layer_mutants tidypool_layer_races GTest::gtest_main)
foreach(target tidypool_layer_races layer_races_test tidypool_layer_mutants)
  tidypool_instrument(${target} MEMORY)
endforeach()

add_test(NAME LayerMutants.WithNoneOnTheCopyPasses COMMAND layer_races_mutated)
set_tests_properties(LayerMutants.WithNoneOnTheCopyPasses PROPERTIES
  LABELS layer_mutants TIMEOUT 300 ENVIRONMENT TIDYPOOL_SCHEDULES=300)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS layers.mutants)
file(STRINGS layers.mutants headings REGEX "^mutant ")
foreach(suite IN LISTS suites)
  string(REGEX MATCHALL "${suite}\\.[a-z_]+" names "${headings}")
  foreach(name IN LISTS names)
    # Each suite has its generated programs last, so that a mutant meets the quick tests first.
    set(tests ${suite}.*)
    if(name MATCHES "\\.generated_")
      set(tests ${suite}.EveryProgram*)
    endif()
    add_test(NAME Caught.${name}
      COMMAND layer_races_mutated --gtest_filter=${tests} --gtest_fail_fast)
    # The scheduler's own verdict, so that neither "undecided" nor a crash of the test will do.
    set_tests_properties(Caught.${name} PROPERTIES LABELS layer_mutants TIMEOUT 300
      ENVIRONMENT TIDYPOOL_MUTANT=${name} PASS_REGULAR_EXPRESSION "\nFAIL [a-z]")
  endforeach()
endforeach()

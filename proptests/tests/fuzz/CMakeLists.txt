if(NOT (TIDYPOOL_TESTS AND TIDYPOOL_SANITIZER STREQUAL address AND CMAKE_CXX_COMPILER_ID MATCHES Clang))
  return()
endif()

add_executable(fuzz history.cpp lockstep.cpp main.cpp mutate.cpp)
add_library(tidypool_token_reader OBJECT token.cpp)
target_link_libraries(tidypool_token_reader PRIVATE tidypool_base)
target_link_libraries(fuzz PRIVATE tidypool_token_reader tidypool_histories tidypool_lockstep)
# Left to itself, clang would put libstdc++ before the sanitizer's runtime, which must come first.
target_link_options(fuzz PRIVATE -fsanitize=fuzzer -nostdlib++ LINKER:-lstdc++)
target_compile_options(fuzz PRIVATE -O0)

# The libraries are counted where they are, which saves compiling them twice and costs their other
# users next to nothing. Comparisons are not traced, since addresses would make the runs differ.
foreach(reader tidypool_jsonl tidypool_histories tidypool_lockstep tidypool_program
    tidypool_token_reader)
  target_compile_options(${reader} PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table)
endforeach()

# quick_run(OUT READER RUNS SEED_FOLDER...): a command that starts from the seeds and keeps nothing.
function(quick_run out reader runs)
  list(TRANSFORM ARGN PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
  list(TRANSFORM ARGN APPEND /*)
  file(GLOB seeds CONFIGURE_DEPENDS ${ARGN})
  list(JOIN seeds , seeds)
  set(${out} $<TARGET_FILE:fuzz> --${reader} -seed=1 -runs=${runs} -seed_inputs=${seeds}
    -verbosity=0 -print_funcs=0 -print_final_stats=1 -timeout=120 PARENT_SCOPE)
endfunction()

quick_run(scenario scenario 1500 seeds/scenario)
quick_run(driver driver 1500 seeds/driver)
quick_run(history history 1500 seeds/history ../../histories/examples)
quick_run(token token 15000 seeds/token)
foreach(reader scenario driver history token)
  add_test(NAME Fuzz.${reader} COMMAND ${${reader}})
endforeach()

quick_run(planted planted 100000 seeds/history)
add_test(NAME Fuzz.FindsAPlantedOverflow COMMAND ${CMAKE_COMMAND} "-DCOMMAND=${planted}"
  -DSAYING=heap-buffer-overflow -P ${PROJECT_SOURCE_DIR}/tsan/must_fail.cmake)

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES LABELS fuzz TIMEOUT 300)

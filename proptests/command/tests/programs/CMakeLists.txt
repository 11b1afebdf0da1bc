# Programs for `tidypool run`, built as their authors would.
add_executable(account_test account_test.cpp)
target_link_libraries(account_test PRIVATE GTest::gtest_main)
target_compile_options(account_test PRIVATE -O0 -g1)
set(programs account_test)

function(ordinary name compiler)
  set(program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/ordinary${name})
  add_custom_command(OUTPUT ${program} DEPENDS ordinary.c
    COMMAND ${compiler} -O1 -g -pthread ${ARGN} ${CMAKE_CURRENT_SOURCE_DIR}/ordinary.c -o ${program})
  set(programs ${programs} ${program} PARENT_SCOPE)
endfunction()
ordinary("" gcc)
ordinary(_static gcc -static)
ordinary(_go gcc -DLOOKS_LIKE_GO)
ordinary(_tsan_gcc gcc -fsanitize=thread)
ordinary(_asan_gcc gcc -fsanitize=address)

find_program(TIDYPOOL_CLANG clang-19)
if(TIDYPOOL_CLANG)
  execute_process(COMMAND ${TIDYPOOL_CLANG} --print-resource-dir OUTPUT_VARIABLE resources
    OUTPUT_STRIP_TRAILING_WHITESPACE)
  ordinary(_tsan_clang ${TIDYPOOL_CLANG} -fsanitize=thread)
  ordinary(_tsan_clang_shared ${TIDYPOOL_CLANG} -fsanitize=thread -shared-libsan
    -Wl,-rpath,${resources}/lib/linux)
endif()
add_custom_target(programs_to_run DEPENDS ${programs})

tidypool_add_test(NAME run.passes_a_sound_test TARGET account_test
  OPTIONS --schedules 200 ARGUMENTS --gtest_filter=*Sound)
tidypool_add_test(NAME run.fails_a_planted_race TARGET account_test)
set_tests_properties(run.fails_a_planted_race PROPERTIES PASS_REGULAR_EXPRESSION "FAIL exit_status")

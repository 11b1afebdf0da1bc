# Programs for `tidypool run`, built as their authors would.
add_executable(account_test account_test.cpp)
target_link_libraries(account_test PRIVATE GTest::gtest_main)
target_compile_options(account_test PRIVATE -O0 -g1)
set(programs account_test)

set(library ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/early_worker.so)
add_custom_command(OUTPUT ${library} DEPENDS early_worker.c
  COMMAND gcc -shared -fPIC ${CMAKE_CURRENT_SOURCE_DIR}/early_worker.c -o ${library})
set(with_library -Wl,--no-as-needed ${library})

function(ordinary name compiler)
  set(program ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/ordinary${name})
  add_custom_command(OUTPUT ${program} DEPENDS ordinary.c ${library}
    COMMAND ${compiler} -O1 -g -pthread ${ARGN} ${CMAKE_CURRENT_SOURCE_DIR}/ordinary.c -o ${program})
  set(programs ${programs} ${program} PARENT_SCOPE)
endfunction()
ordinary("" gcc)
ordinary(_static gcc -static)
ordinary(_go gcc -DLOOKS_LIKE_GO)
ordinary(_tsan_gcc gcc -fsanitize=thread)
ordinary(_asan_gcc gcc -fsanitize=address)
ordinary(_ubsan_gcc gcc -fsanitize=undefined)
ordinary(_lsan_gcc gcc -fsanitize=leak)
ordinary(_tsan_gcc_static gcc -fsanitize=thread -static-libtsan)
ordinary(_ubsan_gcc_static gcc -fsanitize=undefined -static-libubsan)
ordinary(_own_summary gcc -fsanitize=thread -DOWN_SUMMARY=1)
ordinary(_own_empty_summary gcc -fsanitize=thread -DOWN_SUMMARY=0)
ordinary(_own_malloc gcc -DOWN_MALLOC)
ordinary(_library gcc ${with_library})
ordinary(_library_tsan_gcc gcc -fsanitize=thread ${with_library})

set(timed ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/timed)
add_custom_command(OUTPUT ${timed} DEPENDS timed.c
  COMMAND gcc -O1 -g -pthread ${CMAKE_CURRENT_SOURCE_DIR}/timed.c -o ${timed})
list(APPEND programs ${timed})

find_program(TIDYPOOL_CLANG clang-19)
execute_process(COMMAND ${TIDYPOOL_CLANG} --print-resource-dir OUTPUT_VARIABLE resources
  OUTPUT_STRIP_TRAILING_WHITESPACE)
file(GLOB clangs_runtime ${resources}/lib/linux/libclang_rt.tsan*)
if(clangs_runtime)
  ordinary(_tsan_clang ${TIDYPOOL_CLANG} -fsanitize=thread)
  ordinary(_ubsan_clang ${TIDYPOOL_CLANG} -fsanitize=undefined)
  ordinary(_library_tsan_clang ${TIDYPOOL_CLANG} -fsanitize=thread ${with_library})
  set(singleton ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/singleton_tsan_clang)
  add_custom_command(OUTPUT ${singleton} DEPENDS singleton.cpp COMMAND ${TIDYPOOL_CLANG}
    --driver-mode=g++ -std=c++20 -fsanitize=thread ${CMAKE_CURRENT_SOURCE_DIR}/singleton.cpp -o ${singleton})
  list(APPEND programs ${singleton})
  ordinary(_tsan_clang_shared ${TIDYPOOL_CLANG} -fsanitize=thread -shared-libsan
    -Wl,-rpath,${resources}/lib/linux)
else()
  tidypool_leave_out("`tidypool run` on programs from clang" "clang-19 and libclang-rt-19-dev")
endif()
add_custom_target(programs_to_run DEPENDS ${programs})

tidypool_add_test(NAME run.passes_a_sound_test TARGET account_test
  OPTIONS --schedules 200 ARGUMENTS --gtest_filter=*Sound)
tidypool_add_test(NAME run.fails_a_planted_race TARGET account_test ARGUMENTS --gtest_filter=Account.*)
set_tests_properties(run.fails_a_planted_race PROPERTIES PASS_REGULAR_EXPRESSION "FAIL exit_status")

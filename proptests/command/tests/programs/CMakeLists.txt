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
add_executable(explores explores.cpp)
target_link_libraries(explores PRIVATE tidypool::check)
list(APPEND programs ${timed} explores)

# The same five tests in each framework.
set(five ${CMAKE_CURRENT_BINARY_DIR}/five.o)
add_custom_command(OUTPUT ${five} DEPENDS five.c five.h
  COMMAND gcc -c -O1 -g ${CMAKE_CURRENT_SOURCE_DIR}/five.c -o ${five})
add_custom_target(five_object DEPENDS ${five})
function(suite_program name source)
  add_executable(${name} ${source} ${five})
  add_dependencies(${name} five_object)
  target_link_libraries(${name} PRIVATE ${ARGN} Threads::Threads)
  target_compile_options(${name} PRIVATE -O0 -g1)
  set(programs ${programs} ${name} PARENT_SCOPE)
endfunction()
suite_program(five_gtest five_gtest.cpp GTest::gtest)
suite_program(many many.cpp GTest::gtest_main)

# Debian 12 has version 2, and later ones have version 3.
find_package(Catch2 QUIET)
find_package(doctest QUIET)
find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
  pkg_check_modules(glib_for_tests QUIET glib-2.0)
endif()
find_program(TIDYPOOL_RUSTC rustc)
if(TARGET Catch2::Catch2WithMain AND doctest_FOUND AND glib_for_tests_FOUND AND TIDYPOOL_RUSTC)
  suite_program(five_catch five_catch.cpp Catch2::Catch2WithMain)
  suite_program(five_doctest five_doctest.cpp doctest::doctest)
  set(five_glib ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/five_glib)
  add_custom_command(OUTPUT ${five_glib} DEPENDS five_glib.c five_object ${five}
    COMMAND gcc -g ${glib_for_tests_CFLAGS} ${CMAKE_CURRENT_SOURCE_DIR}/five_glib.c ${five}
      ${glib_for_tests_LDFLAGS} -o ${five_glib})
  set(five_rust ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/five_rust)
  add_custom_command(OUTPUT ${five_rust} DEPENDS five_rust.rs
    COMMAND ${TIDYPOOL_RUSTC} --test --edition 2021 -g ${CMAKE_CURRENT_SOURCE_DIR}/five_rust.rs -o ${five_rust})
  list(APPEND programs ${five_glib} ${five_rust})
elseif(NOT TIDYPOOL_SANITIZER)
  tidypool_leave_out("`tidypool run --each` on most frameworks" "catch2, doctest-dev, libglib2.0-dev and rustc")
endif()
tidypool_discover_tests(five_gtest OPTIONS --schedules 50 --tests "[*]$|skips|alone")

configure_file(wrapper ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/wrapper COPYONLY)
find_library(CHECK_LIBRARY check)
if(CHECK_LIBRARY)
  set(suite ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/checked_suite)
  add_custom_command(OUTPUT ${suite} DEPENDS checked_suite.c COMMAND gcc -g -pthread
    ${CMAKE_CURRENT_SOURCE_DIR}/checked_suite.c ${CHECK_LIBRARY} -lsubunit -lm -o ${suite})
  list(APPEND programs ${suite})
else()
  tidypool_leave_out("`tidypool run` on a suite that forks" "check")
endif()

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

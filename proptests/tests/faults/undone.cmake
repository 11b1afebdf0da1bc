# Checks that the test NAME of PROGRAM passes, and that it fails under the mutant of the same name.
function(expect mutant summary)
  set(ENV{TIDYPOOL_MUTANT} "${mutant}")
  execute_process(COMMAND ${PROGRAM} --gtest_filter=${NAME} --gtest_color=no
    OUTPUT_VARIABLE output ERROR_VARIABLE output)
  message("${output}")
  string(FIND "${output}" "${summary}" place)
  if(place EQUAL -1)
    message(FATAL_ERROR "With TIDYPOOL_MUTANT=${mutant}, ${NAME} did not end in: ${summary}")
  endif()
endfunction()

expect("" "[  PASSED  ] 1 test")
expect(${NAME} "[  FAILED  ] 1 test")

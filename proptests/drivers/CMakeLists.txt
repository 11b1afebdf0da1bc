# Real executors behind the driver protocol. They are not C++, so a sanitizer has nothing to see.
if(NOT TIDYPOOL_TESTS OR TIDYPOOL_SANITIZER)
  return()
endif()

set(tidypool $<TARGET_FILE:tidypool_command>)
set(recordings ${PROJECT_SOURCE_DIR}/models/recordings/jdk.jsonl)

# driver_test(NAME COMMAND...)
function(driver_test name)
  add_test(NAME drivers.${name} COMMAND ${ARGN})
  set_tests_properties(drivers.${name} PROPERTIES LABELS drivers TIMEOUT 300)
endfunction()

# driver_conforms(NAME SCENARIOS DRIVER...): the recordings, and that many random scenarios.
function(driver_conforms name scenarios)
  driver_test(${name}.agrees_with_the_recordings ${tidypool} replay ${recordings} -- ${ARGN})
  driver_test(${name}.agrees_with_the_model
    ${tidypool} conform --scenarios ${scenarios} --seed 1 -- ${ARGN})
endfunction()

# driver_has_race(NAME PROMISE [OPTION...] -- DRIVER...): `stress` finds it broken. It stops at the
# first failure, so the rounds that make a miss unthinkable cost nothing.
function(driver_has_race name promise)
  driver_test(${name} ${tidypool} stress --rounds 10000 ${ARGN})
  set_tests_properties(drivers.${name} PROPERTIES PASS_REGULAR_EXPRESSION "FAIL (${promise}):")
endfunction()

# driver_lacks_threads(NAME SUBCOMMAND DRIVER...): its pool is not blamed for that.
function(driver_lacks_threads name subcommand)
  driver_test(${name} ${tidypool} ${subcommand} -- ${ARGN})
  set_tests_properties(drivers.${name} PROPERTIES PASS_REGULAR_EXPRESSION "the driver ran out of")
endfunction()

# Each leaves itself out, and says so, if its runtime is missing.
add_subdirectory(java)
add_subdirectory(python)
add_subdirectory(ruby)
add_subdirectory(rust)

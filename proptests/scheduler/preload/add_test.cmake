# tidypool_add_test(NAME name TARGET target [OPTIONS option...] [ARGUMENTS argument...])
# adds a CTest test that is `tidypool run OPTIONS -- target ARGUMENTS`. Undecided is a failure.
function(tidypool_add_test)
  cmake_parse_arguments(PARSE_ARGV 0 arg "" "NAME;TARGET" "OPTIONS;ARGUMENTS")
  if(NOT arg_NAME OR NOT arg_TARGET OR arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "tidypool_add_test: expected NAME name TARGET target [OPTIONS ...] [ARGUMENTS ...]")
  endif()
  add_test(NAME ${arg_NAME} COMMAND
    tidypool::command run ${arg_OPTIONS} -- $<TARGET_FILE:${arg_TARGET}> ${arg_ARGUMENTS})
endfunction()

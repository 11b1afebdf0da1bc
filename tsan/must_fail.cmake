# Runs COMMAND, a list, which has to fail and to print something that matches SAYING.
execute_process(COMMAND ${COMMAND} RESULT_VARIABLE status
  OUTPUT_VARIABLE output ERROR_VARIABLE output)
message("${output}")
if(status EQUAL 0 OR NOT output MATCHES "${SAYING}")
  message(FATAL_ERROR "The planted fault went unnoticed.\n"
    "Expected a failure that says: ${SAYING}\n"
    "Exit status: ${status}; TSAN_OPTIONS: $ENV{TSAN_OPTIONS}")
endif()

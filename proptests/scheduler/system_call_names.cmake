# Lists the system calls that the target's headers know, so that a report can name any of them.
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/system_calls.h "#include <sys/syscall.h>\n")
execute_process(COMMAND ${CMAKE_CXX_COMPILER} -x c -dM -E ${CMAKE_CURRENT_BINARY_DIR}/system_calls.h
  OUTPUT_VARIABLE macros COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "define SYS_[a-z0-9_]+" calls "${macros}")
list(SORT calls)
list(TRANSFORM calls REPLACE "define SYS_(.*)" "{SYS_\\1, \"\\1\"},")
list(JOIN calls "\n" rows)
file(CONFIGURE OUTPUT system_call_names.inc CONTENT "${rows}\n")

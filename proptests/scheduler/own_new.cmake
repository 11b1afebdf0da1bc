# Copies one of the scheduler's object files with its operator new and delete renamed: see runtime/own_new.cpp.
# The templates and inline functions in it are renamed too. The linker would otherwise keep one copy
# of each for both the scheduler and the program, and that could call only one of the two operators.
#
#   cmake -DNM=... -DOBJCOPY=... -DFROM=... -DTO=... -P own_new.cmake
execute_process(COMMAND ${NM} -P ${FROM} OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)

# W is a weak function, and n the name of a group of them.
string(REGEX MATCHALL "\n(_Z[^ \n]+ [Wn]|_Z(nwm|dlPvm?) [TU])" own "\n${symbols}")
list(TRANSFORM own REPLACE "\n([^ ]+) ." "\\1 \\1.tidypool")
list(FILTER own EXCLUDE REGEX "^_ZNSt13random_device")  # A hook.
list(REMOVE_DUPLICATES own)

# Under clang an inline thread_local is a W too, and of that there must be only one.
execute_process(COMMAND ${NM} --format=sysv ${FROM} OUTPUT_VARIABLE table COMMAND_ERROR_IS_FATAL ANY)
string(REGEX MATCHALL "\n_Z[^\n]+ TLS\\|" variables "${table}")
list(TRANSFORM variables REPLACE "\n([^ |]+).*" "\\1 \\1.tidypool")
list(REMOVE_ITEM own ${variables})

foreach(operator _Znwm _ZdlPv _ZdlPvm)
  list(APPEND own "tidypool_programs${operator} ${operator}")
endforeach()

list(JOIN own "\n" lines)
file(WRITE ${TO}.names "${lines}\n")
execute_process(COMMAND ${OBJCOPY} --redefine-syms=${TO}.names ${FROM} ${TO}
  COMMAND_ERROR_IS_FATAL ANY)

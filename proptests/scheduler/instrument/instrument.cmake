# tidypool_instrument(TARGET [MEMORY]) makes that target's atomic operations scheduling points, under
# the C++ memory model. MEMORY also watches its plain accesses, for races and for freed memory.
#
# It borrows the compiler's ThreadSanitizer pass and links tidypool's own functions in place of the
# runtime. A build with a real sanitizer cannot have both, and is left as it is.
function(tidypool_instrument target)
  cmake_parse_arguments(PARSE_ARGV 1 arg MEMORY "" "")
  if(arg_UNPARSED_ARGUMENTS)
    message(SEND_ERROR "tidypool_instrument: expected MEMORY, found ${arg_UNPARSED_ARGUMENTS}")
  endif()
  get_target_property(options ${target} COMPILE_OPTIONS)
  get_target_property(instrumented ${target} TIDYPOOL_INSTRUMENTED)
  string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
  set(flags "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${type}} ${CMAKE_C_FLAGS} ${options}")
  if(NOT instrumented AND flags MATCHES "-fsanitize=[a-z,-]*(thread|address|memory)")
    message(VERBOSE "tidypool_instrument: ${target} has a real sanitizer")
    return()
  endif()
  set_property(TARGET ${target} PROPERTY TIDYPOOL_INSTRUMENTED ON)

  # Link-time optimisation would put the pass off to a step that does not have the flag.
  set(both -fsanitize=thread -fno-lto -fno-optimize-sibling-calls)
  set(gcc -U__SANITIZE_THREAD__ -Wno-tsan --param=tsan-instrument-func-entry-exit=0)
  set(clang -fno-sanitize-thread-func-entry-exit)
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    list(APPEND clang -mcx16)
  endif()
  set(libraries tidypool::atomics)
  if(arg_MEMORY)
    list(APPEND clang -fsanitize-thread-memory-access)
    list(PREPEND libraries tidypool::memory)
  elseif(NOT instrumented)
    list(APPEND clang -fno-sanitize-thread-memory-access)
  endif()
  foreach(language C CXX)
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:${language}>:${both}>"
      "$<$<COMPILE_LANG_AND_ID:${language},GNU>:${gcc}>"
      "$<$<COMPILE_LANG_AND_ID:${language},Clang>:${clang}>")
  endforeach()

  # Properties, since target_link_libraries would commit the target to one of its two signatures.
  get_target_property(kind ${target} TYPE)
  foreach(library IN LISTS libraries)
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${library})
    if(kind MATCHES "STATIC|OBJECT")
      set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES $<LINK_ONLY:${library}>)
    endif()
  endforeach()
endfunction()

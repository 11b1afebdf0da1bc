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
  if(instrumented AND NOT arg_MEMORY)
    return()
  elseif(NOT instrumented AND flags MATCHES "-fsanitize=[a-z,-]*(thread|address|memory)")
    message(VERBOSE "tidypool_instrument: ${target} has a real sanitizer")
    return()
  endif()
  set_property(TARGET ${target} PROPERTY TIDYPOOL_INSTRUMENTED ON)
  tidypool_instrument_options(${target} ${arg_MEMORY})

  set(libraries tidypool::atomics)
  if(arg_MEMORY)
    list(APPEND libraries tidypool::memory)
  endif()
  set(pool "")
  get_property(languages GLOBAL PROPERTY ENABLED_LANGUAGES)
  if(TARGET tidypool::instrumented_pool AND CXX IN_LIST languages AND NOT target STREQUAL tidypool)
    set(pool tidypool::instrumented_pool)
  endif()

  # Properties, since target_link_libraries would commit the target to one of its two signatures.
  # The pool comes first, to be found before the one that is not instrumented.
  get_property(linked TARGET ${target} PROPERTY LINK_LIBRARIES)
  set_property(TARGET ${target} PROPERTY LINK_LIBRARIES ${pool} ${linked} ${libraries})
  get_target_property(kind ${target} TYPE)
  if(kind MATCHES "STATIC|OBJECT")
    list(TRANSFORM libraries REPLACE ".+" "$<LINK_ONLY:\\0>")
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES ${libraries})
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES_DIRECT ${pool})
  endif()
endfunction()

function(tidypool_instrument_options target plain_accesses)
  # Link-time optimisation would put the pass off to a step that does not have the flag.
  set(both -fsanitize=thread -fno-lto -fno-optimize-sibling-calls)
  set(gcc -U__SANITIZE_THREAD__ -Wno-tsan --param=tsan-instrument-func-entry-exit=0)
  set(clang -fno-sanitize-thread-func-entry-exit)
  if(plain_accesses)
    list(APPEND clang -fsanitize-thread-memory-access)
  else()
    list(APPEND clang -fno-sanitize-thread-memory-access)
  endif()
  if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    list(APPEND clang -mcx16)
  endif()
  foreach(language C CXX)
    target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:${language}>:${both}>"
      "$<$<COMPILE_LANG_AND_ID:${language},GNU>:${gcc}>"
      "$<$<COMPILE_LANG_AND_ID:${language},Clang>:${clang}>")
  endforeach()
endfunction()

# tidypool_instrument(TARGET) makes that target's atomic operations scheduling points.
#
# It borrows the compiler's ThreadSanitizer pass and links tidypool's own functions in place of the
# runtime. A build with a real sanitizer cannot have both, and is left as it is.
function(tidypool_instrument target)
  get_target_property(options ${target} COMPILE_OPTIONS)
  string(TOUPPER "${CMAKE_BUILD_TYPE}" type)
  if("${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${type}} ${options}" MATCHES
     "-fsanitize=[a-z,-]*(thread|address|memory)")
    message(VERBOSE "tidypool_instrument: ${target} is sanitized or instrumented already")
    return()
  endif()

  if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
    set(only_atomics -fno-sanitize-thread-memory-access -fno-sanitize-thread-func-entry-exit)
  else()
    # Link-time optimisation would put the pass off to a step that does not have the flag.
    set(only_atomics -U__SANITIZE_THREAD__ -Wno-tsan -fno-lto)
  endif()
  target_compile_options(${target} PRIVATE -fsanitize=thread ${only_atomics})

  # Properties, since target_link_libraries would commit the target to one of its two signatures.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES tidypool::atomics)
  get_target_property(kind ${target} TYPE)
  if(kind MATCHES "STATIC|OBJECT")
    set_property(TARGET ${target} APPEND PROPERTY
      INTERFACE_LINK_LIBRARIES $<LINK_ONLY:tidypool::atomics>)
  endif()
endfunction()

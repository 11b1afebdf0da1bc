# What tidypool_instrument links. C programs link it too.
add_library(tidypool_atomics STATIC annotations.cpp atomics.cpp)
add_library(tidypool_memory STATIC
  formats.cpp libc_call.cpp libc_calls.cpp library_edges.cpp memory.cpp)

# The first name of each row, and the second of a row that has two.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS libc_calls.def)
file(READ libc_calls.def rows)
string(REGEX MATCHALL "\nTIDYPOOL_(CALL\\([a-z0-9_]+|[A-Z]+S\\([a-z0-9_]+, [a-z0-9_]+)" wrapped "${rows}")
list(TRANSFORM wrapped REPLACE "\n[A-Z_]+\\(" "")
string(REPLACE ", " ";" wrapped "${wrapped}")

# Those that a compiler may turn into loads and stores of its own.
set(memory_compile_flags ${wrapped})
list(FILTER memory_compile_flags INCLUDE REGEX "^(mem|stp|str[^fit]|b|v?sn?printf)")
list(TRANSFORM memory_compile_flags PREPEND -fno-builtin-)
include(CheckCXXSymbolExists)
check_cxx_symbol_exists(_LIBCPP_VERSION version TIDYPOOL_HAS_LIBCXX)
if(TIDYPOOL_HAS_LIBCXX)
  list(APPEND wrapped __cxa_end_catch _ZNSt13exception_ptrD1Ev
    _ZNSt3__119__shared_weak_count14__release_weakEv _ZNSt3__111__call_onceERVmPvPFvS2_E
    _ZNSt3__131__arrive_barrier_algorithm_baseEPNS_24__barrier_algorithm_baseEh)
else()
  list(APPEND wrapped __cxa_end_catch _ZNSt15__exception_ptr13exception_ptr10_M_releaseEv
    _ZNSt13__future_base12_Result_baseD2Ev)
endif()
list(JOIN wrapped ,--wrap= wraps)
set(memory_link_flags -Wl,-u,tidypool_watches_memory,-u,tidypool_wrappers
  -Wl,--export-dynamic-symbol=tidypool_wrappers -Wl,--wrap=${wraps})
target_link_options(tidypool_memory INTERFACE ${memory_link_flags})
target_compile_options(tidypool_memory INTERFACE ${memory_compile_flags})
set(mended tidypool/check/mended)
target_include_directories(tidypool_memory SYSTEM INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/proptests/include/${mended}>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/${mended}>)
# The checker catches exceptions, so it needs their wrappers even if it is linked after them.
set(check_link_flags -Wl,-u,__wrap___cxa_end_catch)
target_link_options(tidypool_check INTERFACE ${check_link_flags})

function(include_first library header condition)
  target_compile_options(${library} INTERFACE
    $<BUILD_INTERFACE:$<${condition}:-include${PROJECT_SOURCE_DIR}/proptests/include/${header}>>
    $<INSTALL_INTERFACE:$<${condition}:-include$<INSTALL_PREFIX>/${CMAKE_INSTALL_INCLUDEDIR}/${header}>>)
endfunction()
set(weak_exchange tidypool/check/weak_exchange.h)
set(seen_calls tidypool/check/seen_calls.h)
include_first(tidypool_atomics ${weak_exchange}
  $<OR:$<COMPILE_LANG_AND_ID:C,Clang>,$<COMPILE_LANG_AND_ID:CXX,Clang>>)
include_first(tidypool_memory ${seen_calls} $<COMPILE_LANGUAGE:C,CXX>)

foreach(name atomics memory)
  target_compile_options(tidypool_${name} PRIVATE -fno-sanitize=all -fno-lto -fno-builtin)
  target_include_directories(tidypool_${name} PRIVATE ${PROJECT_SOURCE_DIR})
  set_target_properties(tidypool_${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF EXPORT_NAME ${name})
  add_library(tidypool::${name} ALIAS tidypool_${name})
endforeach()

include(instrument.cmake)

# A future is handed over by atomics inside the pool, so an instrumented program gets this copy.
get_target_property(pool_type tidypool TYPE)
if(pool_type STREQUAL STATIC_LIBRARY AND NOT TIDYPOOL_SANITIZER)
  get_target_property(pool_sources tidypool SOURCES)
  list(TRANSFORM pool_sources PREPEND ${PROJECT_SOURCE_DIR}/core/ REGEX "^src/")
  add_library(tidypool_instrumented_pool STATIC ${pool_sources})
  target_include_directories(tidypool_instrumented_pool PRIVATE ${PROJECT_SOURCE_DIR}/core/include)
  target_link_libraries(tidypool_instrumented_pool PRIVATE tidypool_atomics)
  tidypool_instrument_options(tidypool_instrumented_pool ON)
  set_target_properties(tidypool_instrumented_pool PROPERTIES POSITION_INDEPENDENT_CODE ON
    UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 EXPORT_NAME instrumented_pool)
  add_library(tidypool::instrumented_pool ALIAS tidypool_instrumented_pool)
endif()

if(NOT TIDYPOOL_CHECK)
  return()
endif()
get_directory_property(libraries BUILDSYSTEM_TARGETS)
install(TARGETS ${libraries} EXPORT tidypool)
install(FILES instrument.cmake DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/tidypool)

function(install_pkg_config pc_name pc_description cflags libs)
  file(RELATIVE_PATH pc_to_include
    ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  list(JOIN cflags " " pc_cflags)
  list(JOIN libs " " pc_libs)
  configure_file(package.pc.in ${pc_name}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${pc_name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

install_pkg_config(tidypool-check "Explores the interleavings of C++ code"
  "-I\${includedir};-std=c++20;-pthread;-fno-optimize-sibling-calls"
  "-ltidypool_check;-pthread;${check_link_flags}")

# One set of flags for both compilers. -Wp hands an option to the compiler past its driver, which
# would link the real runtime.
set(cflags -Wp,-fsanitize=thread,-U__SANITIZE_THREAD__ -Wno-unknown-warning-option -Wno-tsan
  -fno-lto -fno-optimize-sibling-calls -include\${includedir}/${weak_exchange})
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  list(APPEND cflags -mcx16)
endif()
set(libs -ltidypool_atomics -pthread)
if(TARGET tidypool_instrumented_pool)
  list(PREPEND libs -ltidypool_instrumented_pool)
  set(pc_requires tidypool-library)  # So that it comes after this copy, whoever else names it.
endif()
install_pkg_config(tidypool-instrument "Shows atomic operations to tidypool's scheduler"
  "${cflags}" "${libs}")
install_pkg_config(tidypool-instrument-memory "Shows every access to tidypool's scheduler"
  "${cflags};${memory_compile_flags};-include\${includedir}/${seen_calls};-isystem\${includedir}/${mended}"
  "${libs};-ltidypool_memory;${memory_link_flags}")

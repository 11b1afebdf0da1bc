# tidypool_part(NAME SOURCES ... USES ...): a folder of the checker that tidypool::check is made of.
# An object library, so that the installed archive can hold it and need nothing else.
function(tidypool_part name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;USES")
  add_library(${name} OBJECT ${arg_SOURCES})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_include_directories(${name} PUBLIC
    ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/include)
  target_link_libraries(${name} PUBLIC ${arg_USES})
  target_sources(tidypool_check PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

# Always static: only a definition in the executable is sure to come before libc's.
add_library(tidypool_check STATIC $<TARGET_OBJECTS:tidypool_model>)
add_library(tidypool::check ALIAS tidypool_check)
set_target_properties(tidypool_check PROPERTIES EXPORT_NAME check)
target_compile_features(tidypool_check PUBLIC cxx_std_20)
# A tail call leaves no frame, so a report could not give its line.
target_compile_options(tidypool_check INTERFACE -fno-optimize-sibling-calls)
target_include_directories(tidypool_check PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(tidypool_check PUBLIC Threads::Threads PRIVATE ${CMAKE_DL_LIBS})

foreach(folder base scheduler search structures
    pools/program pools/judge pools/executor pools/schedules)
  add_subdirectory(${folder})
endforeach()
if(NOT TIDYPOOL_CHECK)
  return()
endif()

install(TARGETS tidypool_check EXPORT tidypool)
install(DIRECTORY include/ TYPE INCLUDE)
foreach(folder base/jsonl pools/logs pools/shipped pools/properties pools/lockstep pools/stress
    subjects tests suites command drivers)
  add_subdirectory(${folder})
endforeach()

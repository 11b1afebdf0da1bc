# Always static: only a definition in the executable is sure to come before libc's.
add_library(tidypool_check STATIC
  $<TARGET_OBJECTS:tidypool_scheduler> $<TARGET_OBJECTS:tidypool_report>
  $<TARGET_OBJECTS:tidypool_judge> $<TARGET_OBJECTS:tidypool_model>)
add_library(tidypool::check ALIAS tidypool_check)
set_target_properties(tidypool_check PROPERTIES POSITION_INDEPENDENT_CODE ON EXPORT_NAME check)
target_compile_features(tidypool_check PUBLIC cxx_std_20)
target_include_directories(tidypool_check PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/report/include>
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/scheduler/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(tidypool_check PUBLIC Threads::Threads PRIVATE ${CMAKE_DL_LIBS})
install(TARGETS tidypool_check EXPORT tidypool)
install(DIRECTORY include/ TYPE INCLUDE)

foreach(folder report jsonl histories scheduler subjects tests programs lockstep command drivers)
  add_subdirectory(${folder})
endforeach()

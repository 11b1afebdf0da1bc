find_package(CLI11 2.1 REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(tidypool_command ${sources})
set_target_properties(tidypool_command PROPERTIES OUTPUT_NAME tidypool)
target_compile_definitions(tidypool_command PRIVATE TIDYPOOL_VERSION="${PROJECT_VERSION}")
target_compile_options(tidypool_command PRIVATE -O1)  # Nothing here is hot, and CLI11 is large.
target_link_libraries(tidypool_command PRIVATE tidypool_jsonl CLI11::CLI11)
foreach(part proof histories lockstep subjects programs)
  target_link_libraries(tidypool_command PRIVATE $<TARGET_NAME_IF_EXISTS:tidypool_${part}>)
endforeach()
if(TARGET tidypool_check)
  target_link_libraries(tidypool_command PRIVATE tidypool_check)
else()
  target_link_libraries(tidypool_command PRIVATE tidypool_report)
endif()
install(TARGETS tidypool_command)

if(TIDYPOOL_TESTS)
  file(GLOB test_sources CONFIGURE_DEPENDS tests/*.cpp)
  tidypool_test(command_test SOURCES ${test_sources} LIBRARIES tidypool_jsonl GTest::gmock)
  target_compile_definitions(command_test PRIVATE
    TIDYPOOL_COMMAND="$<TARGET_FILE:tidypool_command>"
    PLANTED_DRIVER="$<TARGET_FILE:planted_driver>")
  add_dependencies(command_test tidypool_command planted_driver)
endif()

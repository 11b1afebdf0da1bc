tidypool_test(subjects_test SOURCES contract_test.cpp executor_test.cpp operations_test.cpp
  program_test.cpp LIBRARIES tidypool_subjects GTest::gmock)

if(NOT TIDYPOOL_SANITIZER)
  tidypool_test(edges_test SOURCES edges_test.cpp LIBRARIES tidypool::check GTest::gmock)
  tidypool_instrument(edges_test MEMORY)
endif()

add_executable(little_pool_test ../example/little_pool_test.cpp)
target_link_libraries(little_pool_test PRIVATE tidypool::check GTest::gtest_main)
target_compile_options(little_pool_test PRIVATE -O0 -g1)
tidypool_instrument(little_pool_test MEMORY)
add_test(NAME Example.FindsTheLostWakeUp COMMAND little_pool_test)

set(folders $<TARGET_PROPERTY:tidypool_check,INTERFACE_INCLUDE_DIRECTORIES>)
add_test(NAME Subject.WithAWrongSignatureIsToldWhich
  COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only "-I$<JOIN:${folders},;-I>"
    ${CMAKE_CURRENT_SOURCE_DIR}/wrong_signatures.cpp
  COMMAND_EXPAND_LISTS)

set_tests_properties(Example.FindsTheLostWakeUp PROPERTIES
  LABELS examples PASS_REGULAR_EXPRESSION "FAIL terminates")
set_tests_properties(Subject.WithAWrongSignatureIsToldWhich PROPERTIES
  LABELS subjects_test PASS_REGULAR_EXPRESSION
  "needs a constructor.*needs `bool submit.*await_termination is `void.*shutdown_now takes nothing.*operations is `std.*contract is `static")

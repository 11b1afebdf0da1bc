tidypool_test(structures_test SOURCES linearizable_test.cpp order_test.cpp program_test.cpp twins_test.cpp
  LIBRARIES tidypool::check GTest::gmock)
tidypool_instrument(structures_test MEMORY)
target_compile_options(structures_test PRIVATE -g1)

add_executable(permits ../../subjects/example/permits.cpp)
target_link_libraries(permits PRIVATE tidypool::check)
target_compile_options(permits PRIVATE -O0 -g1)
tidypool_instrument(permits MEMORY)
add_test(NAME Example.FindsThePermitThatIsTakenTwice COMMAND permits)
set_tests_properties(Example.FindsThePermitThatIsTakenTwice PROPERTIES
  LABELS examples PASS_REGULAR_EXPRESSION "FAIL linearizable.*permits.cpp:7")

set(folders $<TARGET_PROPERTY:tidypool_check,INTERFACE_INCLUDE_DIRECTORIES>)
add_test(NAME Structure.WithAWrongSignatureIsToldWhich
  COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only "-I$<JOIN:${folders},;-I>"
    ${CMAKE_CURRENT_SOURCE_DIR}/wrong_signatures.cpp
  COMMAND_EXPAND_LISTS)
string(REPEAT "error: .*" 8 one_error_too_many)
set_tests_properties(Structure.WithAWrongSignatureIsToldWhich PROPERTIES
  LABELS structures_test FAIL_REGULAR_EXPRESSION "${one_error_too_many}" PASS_REGULAR_EXPRESSION
  "and then the same.*must both give nothing")

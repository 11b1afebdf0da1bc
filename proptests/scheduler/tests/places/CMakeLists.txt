# The service as users build it: by each compiler, into an executable and into a shared library.
add_library(places_main OBJECT main.cpp)
target_link_libraries(places_main PUBLIC tidypool::check)
find_program(PLACES_gcc NAMES g++)
find_program(PLACES_clang NAMES clang++-19 clang++)
find_program(PLACES_symbolizer NAMES llvm-symbolizer-19 llvm-symbolizer)
set(programs)
foreach(compiler gcc clang)
  if(NOT PLACES_${compiler} OR (compiler STREQUAL clang AND NOT PLACES_symbolizer))
    tidypool_leave_out("the lines in reports on code from ${compiler}" "g++, clang-19 and llvm-19")
    continue()
  endif()
  add_custom_command(OUTPUT ${compiler}.o DEPENDS service.cpp DEPFILE ${compiler}.d COMMAND_EXPAND_LISTS
    COMMAND ${PLACES_${compiler}} -std=c++20 -O2 -g -fPIC -MMD -MF ${compiler}.d -o ${compiler}.o
      "-I$<JOIN:$<TARGET_PROPERTY:tidypool_check,INTERFACE_INCLUDE_DIRECTORIES>,;-I>"
      -c ${CMAKE_CURRENT_SOURCE_DIR}/service.cpp)
  add_library(service_${compiler} SHARED ${compiler}.o)
  set_target_properties(service_${compiler} PROPERTIES LINKER_LANGUAGE CXX)
  add_executable(places_${compiler}_shared)
  target_link_libraries(places_${compiler}_shared places_main service_${compiler})
  add_executable(places_${compiler})
  target_link_libraries(places_${compiler} places_main ${CMAKE_CURRENT_BINARY_DIR}/${compiler}.o)
  add_dependencies(places_${compiler} service_${compiler})
  list(APPEND programs places_${compiler} places_${compiler}_shared)
endforeach()

tidypool_test(places_test SOURCES places_test.cpp LIBRARIES GTest::gmock)
add_dependencies(places_test ${programs})
list(JOIN programs " " names)
target_compile_definitions(places_test PRIVATE
  PROGRAMS="${names}" PROGRAMS_FOLDER="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

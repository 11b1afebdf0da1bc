if(NOT TIDYPOOL_TESTS)
  return()
endif()

add_library(tidypool_patch STATIC patch.cpp)
target_include_directories(tidypool_patch PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_options(tidypool_patch PUBLIC -O0)  # It runs for milliseconds.
add_executable(patcher patcher.cpp)
target_link_libraries(patcher PRIVATE tidypool_patch)

# tidypool_mutated_pool(NAME PATCH_FILE [FOLDER...]): a copy of the pool with each mutant of the file behind a
# switch (mutants.hpp). It is an object library, so in a program that links it directly it takes
# the place of tidypool::tidypool, even for libraries that were built against that. It is made of
# core/include, core/src and any further folders of core.
function(tidypool_mutated_pool name patch_file)
  set(core ${PROJECT_SOURCE_DIR}/core)
  set(copy ${CMAKE_CURRENT_BINARY_DIR}/${name})
  cmake_path(ABSOLUTE_PATH patch_file)
  set(patterns include src ${ARGN})
  list(TRANSFORM patterns REPLACE .+ ${core}/\\0/*pp)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${core} ${patterns})
  list(TRANSFORM files PREPEND ${core}/ OUTPUT_VARIABLE originals)
  list(TRANSFORM files PREPEND ${copy}/ OUTPUT_VARIABLE copies)
  add_custom_command(OUTPUT ${copy}/mutated.cpp ${copies}
    COMMAND patcher ${patch_file} ${core} ${copy} ${files}
    DEPENDS patcher ${patch_file} ${originals}
    COMMENT "Patching a copy of the pool for ${name}" VERBATIM)

  add_library(${name} OBJECT ${copy}/mutated.cpp ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/mutants.cpp)
  target_include_directories(${name} PUBLIC ${copy}/include ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC Threads::Threads)
  target_compile_options(${name} PRIVATE -O1 -w)
endfunction()

tidypool_mutated_pool(tidypool_mutants pool.mutants)
set_target_properties(tidypool_mutants PROPERTIES EXCLUDE_FROM_ALL ON)  # Built by what links it.

tidypool_test(patch_test SOURCES tests/patch_test.cpp LIBRARIES tidypool_patch)

cmake_minimum_required(VERSION 3.25)
project(tidypool VERSION 0.2.0 LANGUAGES CXX
  DESCRIPTION "A thread pool with a proved model, and checks for any executor")

option(TIDYPOOL_CHECK "Build the tidypool command, and install the checker" ${PROJECT_IS_TOP_LEVEL})
set(TIDYPOOL_TESTS OFF)

# A project that includes this one keeps its own flags, build type and tests.
if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests and examples" ON)
  option(TIDYPOOL_EVERY_TEST "Fail if a test has to be left out" OFF)
  option(TIDYPOOL_BENCH "Build the benchmarks" OFF)
  set(TIDYPOOL_SANITIZER "" CACHE STRING "Build with a sanitizer: thread or address")
  set(TIDYPOOL_TESTS ${BUILD_TESTING})
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
  endif()
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  add_compile_options(-Wall -Wextra -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
  include(tsan/sanitizers.cmake)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
include(GNUInstallDirs)
find_package(Threads REQUIRED)
if(BUILD_SHARED_LIBS)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  list(APPEND CMAKE_INSTALL_RPATH $ORIGIN/${bin_to_lib})
endif()

if(TIDYPOOL_TESTS)
  enable_testing()
  set(TIDYPOOL_GTEST_SOURCE "" CACHE PATH "Build GoogleTest from here, for another tool chain")
  if(TIDYPOOL_GTEST_SOURCE)
    add_library(tidypool_gtest STATIC ${TIDYPOOL_GTEST_SOURCE}/googletest/src/gtest-all.cc
      ${TIDYPOOL_GTEST_SOURCE}/googletest/src/gtest_main.cc
      ${TIDYPOOL_GTEST_SOURCE}/googlemock/src/gmock-all.cc)
    foreach(part googletest googlemock)
      target_include_directories(tidypool_gtest SYSTEM
        PUBLIC ${TIDYPOOL_GTEST_SOURCE}/${part}/include PRIVATE ${TIDYPOOL_GTEST_SOURCE}/${part})
    endforeach()
    target_compile_options(tidypool_gtest PRIVATE -O0 -w)
    foreach(name gtest gtest_main gmock)
      add_library(GTest::${name} ALIAS tidypool_gtest)
    endforeach()
  else()
    find_package(GTest REQUIRED)
  endif()
  include(GoogleTest)
endif()

# tidypool_test(NAME SOURCES ... LIBRARIES ...): a GoogleTest program, labelled NAME in ctest.
function(tidypool_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  if(NOT TIDYPOOL_TESTS)
    return()
  endif()
  add_executable(${name} ${arg_SOURCES})
  target_link_libraries(${name} PRIVATE ${arg_LIBRARIES} GTest::gtest_main)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_definitions(${name} PRIVATE TIDYPOOL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_compile_options(${name} PRIVATE -O0)  # Tests take longer to compile than to run.
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
    PROPERTIES TIMEOUT 300 LABELS "${name}")
endfunction()

# tidypool_leave_out(WHAT PACKAGES): says that some tests are not built, for want of Debian's PACKAGES.
function(tidypool_leave_out what packages)
  if(TIDYPOOL_TESTS AND TIDYPOOL_EVERY_TEST)
    message(SEND_ERROR "The tests of ${what} need ${packages}.")
  elseif(TIDYPOOL_TESTS)
    message(WARNING "Leaving out the tests of ${what}: they need ${packages}.")
  endif()
endfunction()

add_subdirectory(core)
if(TIDYPOOL_CHECK)
  foreach(folder models proptests tsan docs)
    add_subdirectory(${folder})
  endforeach()
elseif(CMAKE_SYSTEM_NAME STREQUAL Linux)
  # tidypool::check alone, which has no dependency. A user's build compiles it only to link it.
  if(NOT TIDYPOOL_TESTS)
    set(on_demand EXCLUDE_FROM_ALL)
  endif()
  add_subdirectory(models ${on_demand})
  add_subdirectory(proptests ${on_demand})
endif()

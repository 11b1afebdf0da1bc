add_library(tidypool
  src/admission.cpp src/cpu_quota.cpp src/future_state.cpp src/interruption.cpp src/layer.cpp
  src/line.cpp src/platform.cpp src/pool.cpp src/shortcuts.cpp src/shutdown.cpp src/sizing.cpp
  src/task_queue.cpp src/thread_pool.cpp src/workers.cpp)
# The layers are a unit of their own, which a program that uses none does not link.
file(GLOB layers CONFIGURE_DEPENDS layers/*.cpp)
target_sources(tidypool PRIVATE ${layers})
if(UNIX)
  target_sources(tidypool PRIVATE src/poll.cpp)
endif()
add_library(tidypool::tidypool ALIAS tidypool)
target_include_directories(tidypool PUBLIC
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(tidypool PUBLIC cxx_std_20)
target_link_libraries(tidypool PUBLIC Threads::Threads)
target_compile_options(tidypool PRIVATE $<$<CXX_COMPILER_ID:GNU>:-fno-semantic-interposition>)
if(PROJECT_IS_TOP_LEVEL)
  target_compile_options(tidypool PRIVATE $<$<CXX_COMPILER_ID:Clang>:-Wthread-safety>)
endif()
if(CMAKE_CXX_COMPILER_ID MATCHES Clang)
  # Before version 20, libc++ keeps std::stop_token behind a flag. The public headers need it too.
  include(CheckCXXSymbolExists)
  check_cxx_symbol_exists(__cpp_lib_jthread version TIDYPOOL_HAS_STOP_TOKEN)
  if(NOT TIDYPOOL_HAS_STOP_TOKEN)
    target_compile_options(tidypool PUBLIC -fexperimental-library)
    target_link_options(tidypool PUBLIC -fexperimental-library)
  endif()
endif()
# The pool is one translation unit, so that the rules inline into each other.
get_target_property(sources tidypool SOURCES)
set_source_files_properties(${sources} PROPERTIES UNITY_GROUP pool)
set_source_files_properties(${layers} PROPERTIES UNITY_GROUP layers)
set_target_properties(tidypool PROPERTIES
  UNITY_BUILD ON UNITY_BUILD_MODE GROUP POSITION_INDEPENDENT_CODE ON
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

install(TARGETS tidypool EXPORT tidypool)
install(DIRECTORY include/ TYPE INCLUDE)
add_subdirectory(package)

if(TIDYPOOL_TESTS)
  find_path(TIDYPOOL_ASIO_FOLDER asio.hpp)
  # Another tool chain must not be given the system's folder of headers.
  if(TIDYPOOL_ASIO_FOLDER AND NOT CMAKE_TOOLCHAIN_FILE)
    add_library(tidypool_asio INTERFACE)
    target_include_directories(tidypool_asio SYSTEM INTERFACE ${TIDYPOOL_ASIO_FOLDER})
    # asio 1.22 does not know that clang has the standard's coroutines.
    target_compile_definitions(tidypool_asio INTERFACE ASIO_HAS_CO_AWAIT ASIO_HAS_STD_COROUTINE)
  elseif(NOT CMAKE_TOOLCHAIN_FILE)
    tidypool_leave_out("the asio executor" libasio-dev)
  endif()
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()
if(TIDYPOOL_BENCH)
  add_subdirectory(bench)
endif()

find_package(benchmark REQUIRED)
find_package(TBB REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(bench_glib REQUIRED IMPORTED_TARGET glib-2.0)
find_program(TIDYPOOL_JAVAC javac REQUIRED)

add_custom_command(OUTPUT JdkPeer.class DEPENDS JdkPeer.java
  COMMAND ${TIDYPOOL_JAVAC} -Xlint:all -Werror -d . ${CMAKE_CURRENT_SOURCE_DIR}/JdkPeer.java)
add_executable(pool_bench main.cpp summary.cpp JdkPeer.class)
target_compile_definitions(pool_bench PRIVATE TIDYPOOL_JDK_PEER="${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(pool_bench PRIVATE
  tidypool benchmark::benchmark TBB::tbb PkgConfig::bench_glib)

# g++ 15 from conda-forge, which .ci/portable installs.
cmake_path(SET prefix NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../../build/toolchains/gcc15)
set(CMAKE_CXX_COMPILER ${prefix}/bin/x86_64-conda-linux-gnu-g++)
set(CMAKE_EXE_LINKER_FLAGS_INIT -Wl,-rpath,${prefix}/lib)

cmake_minimum_required(VERSION 3.21)
project(gfilter VERSION 1.0.0 LANGUAGES C
        DESCRIPTION "2D convolution of images on the GPU, with the same pixels on every device")

option(GFILTER_FAST_CODECS "Use libjpeg-turbo, ISA-L and libdeflate; without them, stb alone" ON)
option(GFILTER_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(GFILTER_BUILD_BENCH "Build the benchmarks" OFF)
option(GFILTER_WERROR "Treat warnings as errors" OFF)
set(GFILTER_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/CompilerFlags.cmake)
include(cmake/Embed.cmake)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

add_subdirectory(src)
if(GFILTER_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
if(GFILTER_BUILD_BENCH)
    add_subdirectory(bench)
endif()

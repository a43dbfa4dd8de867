# Another project that uses gfilter: fetched from GIT_URL if that is set, else as installed.
cmake_minimum_required(VERSION 3.21)
project(consumer C)

if(GIT_URL)
    include(FetchContent)
    FetchContent_Declare(gfilter GIT_REPOSITORY ${GIT_URL} GIT_TAG main)
    FetchContent_MakeAvailable(gfilter)
else()
    find_package(gfilter 1.0 REQUIRED)
endif()

add_executable(with_shared ${EXAMPLE})
target_link_libraries(with_shared PRIVATE gfilter::gfilter)
add_executable(with_static ${EXAMPLE})
target_link_libraries(with_static PRIVATE gfilter::static)

install(TARGETS with_static)
install(PROGRAMS $<TARGET_FILE:gfilter::command> TYPE BIN)

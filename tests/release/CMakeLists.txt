gfilter_python_test(release test_release.py once stb)

# As a binary that was built for 1.0 meets today's library, and as its source meets today's header.
add_executable(client_of_release client.c)
target_include_directories(client_of_release BEFORE PRIVATE 1.0)
target_link_libraries(client_of_release PRIVATE gfilter_shared)
add_executable(client_rebuilt client.c)
target_link_libraries(client_rebuilt PRIVATE gfilter_static)
# Structures grow, and C gives the fields that the client leaves out their default of zero.
target_compile_options(client_rebuilt PRIVATE -Wno-missing-field-initializers)
foreach(client IN ITEMS client_of_release client_rebuilt)
    add_test(NAME release_${client}
             COMMAND bash -o pipefail -c "\"$0\" | diff 1.0/client.txt -" $<TARGET_FILE:${client}>
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()

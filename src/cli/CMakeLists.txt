add_executable(gfilter
    console.c destination.c escape.c job.c job_pixels.c main.c mark.c memory.c output_file.c paths.c
    run.c signals.c task.c timeline.c)
foreach(family IN ITEMS batch check options resume)
    add_subdirectory(${family})
endforeach()
set(page ${CMAKE_CURRENT_SOURCE_DIR}/check/page/page)
gfilter_embed(gfilter check_page_files ${page}.html ${page}.css ${page}.js)
target_compile_definitions(gfilter PRIVATE GFILTER_VERSION_TEXT="${PROJECT_VERSION}")
target_link_libraries(gfilter PRIVATE gfilter_internal PkgConfig::XXHASH)
set_target_properties(gfilter PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

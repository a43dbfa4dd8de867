add_executable(gfilter
    batch.c check_html.c check_junit.c check_pairs.c check_pictures.c check_run.c check_text.c
    console.c destination.c escape.c help.c inputs.c job.c job_pixels.c journal.c journal_file.c
    journal_places.c main.c mark.c memory.c option_table.c options.c output_file.c paths.c
    progress.c receipt.c results.c run.c signals.c stamp.c task.c task_list.c timeline.c walk.c)
set(page ${CMAKE_CURRENT_SOURCE_DIR}/check_page/page)
gfilter_embed(gfilter check_page_files ${page}.html ${page}.css ${page}.js)
target_compile_definitions(gfilter PRIVATE GFILTER_VERSION_TEXT="${PROJECT_VERSION}")
target_link_libraries(gfilter PRIVATE gfilter_internal PkgConfig::XXHASH)
set_target_properties(gfilter PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

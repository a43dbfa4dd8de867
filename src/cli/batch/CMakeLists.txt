target_sources(gfilter PRIVATE
    batch.c inputs.c progress.c results.c task_list.c walk.c)

target_sources(gfilter PRIVATE
    help.c options.c table.c)

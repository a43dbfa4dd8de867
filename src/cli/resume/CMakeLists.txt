target_sources(gfilter PRIVATE
    journal.c journal_file.c journal_places.c receipt.c stamp.c)

target_sources(gfilter PRIVATE
    html.c junit.c pairs.c pictures.c run.c text.c)

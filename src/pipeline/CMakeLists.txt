gfilter_module(pipeline accelerator.c bands.c cost.c devices.c differences.c engine.c flow.c
               outcome.c self_test.c worker.c)

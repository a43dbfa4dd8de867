/* One file's way from its reader, through the engine, to its writer and to whatever else wants the
 * result. It is planned first, so that the caller can wait for its memory. */
#ifndef GF_FILE_JOB_H
#define GF_FILE_JOB_H

#include "codec/codec.h"
#include "golden/digest.h"
#include "pipeline/engine.h"

typedef struct {
    gf_engine *engine;
    const gf_chain *chain; /* NULL copies */
    gf_reader *reader;     /* no row has been read; must outlive the job */
    /* Errors begin with one of these. */
    const char *input_name;
    const char *output_name;

    /* What is wanted. */
    gf_write_options write; /* GF_FORMAT_UNKNOWN if no file is written */
    gf_top_request top;
    bool digest;
    bool picture;  /* the whole result, upright and never CMYK */
    bool compared; /* the result is held to one that was stored, perhaps by another build */
    int depth;     /* 8, 16, or 0 for the input's */
    bool keep_nan;
    bool verify;

    int threads;          /* 0 for the engine's */
    size_t memory_budget; /* 0 for none; exceeded only by the least that the job must hold */
    gf_progress progress;
    gf_warnings warnings; /* may be called from any thread */
} gf_file_request;

/* Where the file's bytes go. */
typedef struct {
    int descriptor;
    void (*grown)(void *context); /* after each band; may be NULL */
    void *context;
} gf_file_target;

typedef struct {
    gf_outcome outcome;
    gf_digest digest;
    gf_image picture; /* the caller frees it, after a failure too */
} gf_file_result;

typedef struct gf_file_job gf_file_job;

gf_file_job *gf_file_job_plan(const gf_file_request *request, gf_error *error);

/* Of the result, upright. */
gf_layout gf_file_job_layout(const gf_file_job *job);

/* About the most memory that running it takes, the reader's and the picture's included. */
size_t gf_file_job_memory(const gf_file_job *job);

/* Once for a job. `target` is NULL if no file is written; the file is complete afterwards. */
bool gf_file_job_run(gf_file_job *job, const gf_file_target *target, gf_file_result *result,
                     gf_error *error);

/* Accepts NULL. */
void gf_file_job_free(gf_file_job *job);

#endif

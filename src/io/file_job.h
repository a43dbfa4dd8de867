/* One file's way from its reader, through the engine, to its writer and to whatever else wants the
 * result. It is planned first, so that the caller can wait for its memory. */
#ifndef GF_FILE_JOB_H
#define GF_FILE_JOB_H

#include "codec/codec.h"
#include "golden/digest.h"
#include "io/output_file.h"
#include "pipeline/engine.h"

typedef struct {
    gf_engine *engine;
    const gf_chain *chain; /* NULL copies */
    gf_reader *reader;     /* no row has been read; must outlive the job */
    gf_image pixels;       /* the input if there is no reader */
    /* Errors begin with one of these. */
    const char *input_name;
    const char *output_name;

    /* What is wanted. */
    gf_write_options write; /* GF_FORMAT_UNKNOWN if no file is written */
    gf_top_request top;
    bool stats;
    bool digest;
    bool picture;        /* the whole result, upright and never CMYK */
    bool compared;       /* the result is held to one that was stored, perhaps by another build */
    int depth;           /* 8, 16, 32 for floats, or 0 for the input's */
    uint64_t max_pixels; /* of a result that is larger than the input; 0 for the default */
    bool keep_nan;
    bool verify;

    int threads; /* 0 for the engine's */
    gf_progress progress;
    gf_warnings warnings; /* may be called from any thread */
} gf_file_request;

typedef struct {
    gf_outcome outcome;
    gf_digest digest;
    gf_image picture; /* the caller frees it, after a failure too */
} gf_file_result;

typedef struct gf_file_job gf_file_job;

gf_file_job *gf_file_job_plan(const gf_file_request *request, gf_error *error);

/* Of the result, upright. */
gf_layout gf_file_job_layout(const gf_file_job *job);

/* Has the job stay within `budget` if it can; without this call there is no limit. Returns about
 * the most memory that running it takes, the reader's, the writer's and the picture's included. */
size_t gf_file_job_fit(gf_file_job *job, size_t budget);

/* Once for a job. `output` is NULL if no file is written; else only its commit remains. */
bool gf_file_job_run(gf_file_job *job, gf_output_file *output, gf_file_result *result,
                     gf_error *error);

/* Accepts NULL. */
void gf_file_job_free(gf_file_job *job);

#endif

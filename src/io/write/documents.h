/* The JSON files of a result folder, the summary and the page. */
#ifndef MG_IO_WRITE_DOCUMENTS_H
#define MG_IO_WRITE_DOCUMENTS_H

#include "io/write/writer.h"
#include "task/result.h"

/* A failure to write stays in the writer; the error is that of working out what to say. */
typedef margent_error mg_document_fn(margent_context *ctx, mg_writer *writer,
                                     const margent_result *result);

mg_document_fn mg_put_report, mg_put_summary, mg_put_page;
mg_document_fn mg_put_marginals, mg_put_certificate, mg_put_faces, mg_put_multipliers,
    mg_put_end_proofs, mg_put_zone_proofs, mg_put_sparse_model;

/* A model.json. `total` may be NaN. */
void mg_put_model(mg_writer *writer, const mg_variable *variables, const mg_network *network,
                  double total);

/* The members of a report that differ between zones. `key` starts each one. */
void mg_put_findings(mg_writer *writer, const margent_result *result,
                     void (*key)(mg_writer *, const char *));

#endif

#include "proof/proof.h"

#include <stdlib.h>

void mg_proof_drop_witness(mg_proof *proof)
{
    mg_network_free(&proof->network);
    mg_rows_free(&proof->rows);
    free(proof->faces);
    free(proof->multipliers);
    proof->faces = proof->multipliers = NULL;
    proof->total = 0;
    proof->face_count = 0;
}

void mg_proof_free(mg_proof *proof)
{
    mg_proof_drop_witness(proof);
    free(proof->certificate);
    *proof = (mg_proof){0};
}

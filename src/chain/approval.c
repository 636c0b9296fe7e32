#include "voxhalo/approval.h"

#include "chain/run.h"

void vh_run_set_approval(vh_run *run, vh_approve_fn approve, void *user) {
    run->outputs.approve = approve;
    run->outputs.approve_user = user;
}

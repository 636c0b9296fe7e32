#include "scores.h"

static void check_argmax(const volume *v) {
    if (v->number > 0)
        return;
    vh_image *scores = decoded_copy(v->each->input);
    expect_argmax(v, scores);
    vh_image_free(scores);
}

STEP_TEST(argmax) = {
    .definition = check_argmax,
    .modes = {{.options = ""}},
    .prepare = make_scores,
};

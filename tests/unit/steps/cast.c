#include "definitions.h"
#include "draws.h"

static double round_half_to_even(double value) {
    const double below = floor(value), part = value - below;
    return below + (part > 0.5 || (part == 0.5 && fmod(below, 2) != 0));
}

static void check_cast(const volume *v) {
    const vh_type type = (vh_type)((const vh_cast_options *)v->options)->type;
    bool fits = true;
    for (int64_t index = 0; index < v->count; index++) {
        const double value = v->values[index];
        v->values[index] = type == VH_FLOAT32 ? as_float(value) : round_half_to_even(value);
        fits &= type == VH_FLOAT32 ||
                is_between(v->values[index], type_least(type), type_greatest(type));
    }
    if (!is_refused(v, !fits))
        expect_voxels(v, type, v->values);
}

/* Most inputs are made to fit, with quarters in floats, and with values at the type's ends. */
static void fit_values(step_case *each) {
    const vh_type from = each->input->type,
                  to = (vh_type)mode_choice(each->mode, each->step->options);
    if (to == VH_FLOAT32 || draw_below(each, 5) == 0)
        return;
    const double least = fmax(type_least(from), type_least(to));
    const double greatest = fmin(fmin(type_greatest(from), type_greatest(to)), 0x1p31 - 128);
    for (int64_t index = 0; index < vh_image_voxel_count(each->input); index++) {
        const double quarters = from == VH_FLOAT32 ? draw_below(each, 4) / 4.0 - 0.5 : 0;
        const double value =
            fmin(fmax(floor(voxel_at(each->input, index)), least), greatest) + quarters;
        VH_FOR_TYPE(from, T, ((T *)each->input->data)[index] = (T)value);
    }
}

STEP_TEST(cast) = {
    .definition = check_cast,
    .modes = {{.options = "type=uint8"},
              {.options = "type=int16"},
              {.options = "type=uint16"},
              {.options = "type=int32"},
              {.options = "type=float32"}},
    .prepare = fit_values,
    .may_refuse = true,
};

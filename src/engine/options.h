/* Several steps share these option declarations, checks and plans. */
#ifndef VH_ENGINE_OPTIONS_H
#define VH_ENGINE_OPTIONS_H

#include "engine/step.h"

#include <float.h>

extern const char *const vh_border_names[];

/* clang-format off */
#define VH_BORDER_OPTION(options) \
    {{.name = "border", .kind = VH_OPTION_CHOICE, .placeholder = "MODE", \
      .summary = "Border mode, as in SciPy; constant pads with 0", \
      .default_text = "reflect", .choices = vh_border_names}, .offset = offsetof(options, border)}

#define VH_BOUND_OPTIONS(options) \
    VH_NUMBER_OPTION(options, lower, "L", "Lower bound, inclusive", VH_ANY_NUMBER), \
    VH_NUMBER_OPTION(options, upper, "U", "Upper bound, inclusive", VH_ANY_NUMBER)

#define VH_CONNECTIVITY_OPTION(options) \
    {{.name = "connectivity", .kind = VH_OPTION_INTEGER, .placeholder = "N", \
      .summary = "Neighbours of a voxel: 6, 18 or 26; in 2D, 4 (as 6) or 8", \
      .default_text = "6", .min = 4, .max = 26}, \
     .offset = offsetof(options, connectivity), .check = vh_check_connectivity}

#define VH_IMAGE_OPTION(options, field, text) \
    {{.name = #field, .kind = VH_OPTION_IMAGE, .placeholder = "IMAGE", .summary = (text)}, \
     .offset = offsetof(options, field)}

#define VH_SEED_LABELS_OPTION(options) \
    {{.name = "seeds", .kind = VH_OPTION_IMAGE, .placeholder = "IMAGE", \
      .summary = "Labels from 1, and 0 where there is no seed", .required = true}, \
     .offset = offsetof(options, seeds)}

#define VH_NUMBER_OPTION(options, field, shown_as, text, ...) \
    {{.name = #field, .kind = VH_OPTION_NUMBER, .placeholder = (shown_as), .summary = (text), \
      __VA_ARGS__}, .offset = offsetof(options, field)}

#define VH_NUMBERS_OPTION(options, field, shown_as, text, ...) \
    {{.name = #field, .kind = VH_OPTION_NUMBERS, .placeholder = (shown_as), .summary = (text), \
      __VA_ARGS__}, .offset = offsetof(options, field)}

#define VH_INDICES_OPTION(options, field, shown_as, text, least) \
    {{.name = #field, .kind = VH_OPTION_INDICES, .placeholder = (shown_as), .summary = (text), \
      .min = (least), .max = INT32_MAX}, .offset = offsetof(options, field)}

#define VH_MARGIN_OPTION(options, text) \
    {{.name = "margin", .kind = VH_OPTION_AXIS_LENGTHS, .placeholder = "M", .summary = (text), \
      .min = 0, .max = INT32_MAX}, .offset = offsetof(options, margin)}

#define VH_SIGMA_OPTION(options) \
    {{.name = "sigma", .kind = VH_OPTION_AXIS_LENGTHS, .placeholder = "S", \
      .summary = "Standard deviation in mm, or in voxels as 2vox; one value or one for each axis", \
      .required = true, .max = 1e9}, .offset = offsetof(options, sigma)}

#define VH_WIDTHS_OPTION(options, field, text, usual, most) \
    {{.name = #field, .kind = VH_OPTION_AXIS_INTEGERS, .placeholder = "N", \
      .summary = text "; one value or one for each axis", .default_text = (usual), \
      .min = 1, .max = (most)}, .offset = offsetof(options, field), .counts_voxels = true}

#define VH_ANY_NUMBER .min = -INFINITY, .max = INFINITY
#define VH_FINITE_NUMBER .min = -FLT_MAX, .max = FLT_MAX

#define VH_OPERAND(options, field) \
    {{.name = #field, .kind = VH_OPTION_IMAGE, .placeholder = "IMAGE", .required = true}, \
     .offset = offsetof(options, field), .is_operand = true}
/* clang-format on */

vh_status vh_check_bounds(vh_context *context, double lower, double upper);
vh_status vh_check_odd_widths(vh_context *context, const char *option, const int32_t widths[3]);

vh_status vh_check_connectivity(vh_context *context, int connectivity);
/* Refuses a 2D connectivity on a 3D grid. */
vh_status vh_plan_connectivity(vh_context *context, int connectivity, const vh_image *grid);
vh_connectivity vh_connectivity_of(int connectivity);

/* Plans a step whose result is a mask. */
void vh_plan_mask(vh_plan *plan, double cpu_ns);
/* Does the same for a step that reads its input and its other masks only as bits. */
void vh_plan_mask_of_masks(vh_plan *plan, double cpu_ns);
/* Plans a result in a type that holds both the input's values and the value `outside`. */
void vh_plan_outside(vh_plan *plan, double outside);

#endif
